"""Other ways to do the same jobs."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy import sparse

from retina_ros.retina import Retina
from retina_ros.retina.tables import WindowTable


def weight_matrix(retina: Retina) -> Any:
    """Return the retina's own weights as a float32 CSR matrix, nodes by pixels of its square."""
    table = WindowTable.build(retina.centres, retina.sigmas, retina.widths)
    rows, columns, values = [], [], []
    for start, stop, width, first in table.runs:
        weights = table.weights[first : first + 2 * width * (stop - start)].reshape(-1, 2, width)
        x, y = (table.corners[start:stop, :, None] + table.reach + np.arange(width)).swapaxes(0, 1)
        rows.append(table.nodes[start:stop].repeat(width * width))
        columns.append((y[:, :, None] * retina.size + x[:, None]).astype(np.int32).ravel())
        values.append((weights[:, 0, :, None] * weights[:, 1, None]).ravel())
    places = np.concatenate(rows), np.concatenate(columns)
    return sparse.csr_matrix((np.concatenate(values), places), (len(retina), retina.size**2))


def square(frame: Any, fixation: tuple[int, int], size: int) -> Any:
    """Return the retina's square of a NumPy or CuPy frame as float32, pixels by channels."""
    left, top = (centre - size // 2 for centre in fixation)
    return frame[top : top + size, left : left + size].astype(np.float32).reshape(size * size, -1)


def nanotrack(folder: Path) -> Any:
    """Return OpenCV's NanoTrack with the models in a folder, or None if either is missing."""
    backbone, head = (folder / f"nanotrack_{part}_sim.onnx" for part in ("backbone", "head"))
    if not (backbone.is_file() and head.is_file() and hasattr(cv2, "TrackerNano")):
        return None
    settings = cv2.TrackerNano.Params()
    settings.backbone, settings.neckhead = str(backbone), str(head)
    return cv2.TrackerNano.create(settings)
