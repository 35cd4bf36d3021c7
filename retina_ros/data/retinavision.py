"""Imports the retinas of RetinaVision and RetinaCUDA, from their pickles or MATLAB files.

LOC has a row for each node: its window's middle x and y, then eccentricity, angle, spacing, sigma
and width. Older files fill in only x, y and the width. COEFF holds each node's kernel.
"""

from __future__ import annotations

import io
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retina_ros.data.pickles import load_array
from retina_ros.retina.layout import MAX_NODES, MAX_RADIUS, MIN_NODES, Layout

MAX_FILE_BYTES = 500_000_000
TOLERANCE = 0.25  # grey levels by which a sample may differ from the kernel's, on any picture

_OFF_MIDDLE = 0.4999  # px; a centre any further out would move its window


def import_retina(loc: Path, coeff: Path | None = None) -> Layout:
    """Return a layout with the same fields, in the same order."""
    rows = _read(loc)
    if rows.dtype == object or rows.ndim != 2 or rows.shape[1] != 7:
        raise ValueError(f"{loc} is not a LOC file, which holds N×7 numbers")
    if not MIN_NODES <= len(rows) <= MAX_NODES:
        raise ValueError(f"{loc} has {len(rows):,} nodes, not {MIN_NODES} to {MAX_NODES:,}")
    if not (np.abs(rows) <= MAX_RADIUS).all():
        raise ValueError(f"{loc} holds numbers that are not finite, or pass {MAX_RADIUS}")
    rows = rows.astype(float)
    middles, sigmas, widths = rows[:, :2], rows[:, 5], rows[:, 6]
    if (
        (widths < 1).any()
        or (widths % 1).any()
        or ((middles - (widths[:, None] - 1) / 2) % 1).any()
    ):
        raise ValueError(f"{loc}'s windows do not lie on whole pixels")
    if coeff:
        offsets, sigmas = _fit(_read(coeff), widths, coeff)
    elif (sigmas > 0).all():
        offsets = rows[:, 2:3] * np.column_stack([np.cos(rows[:, 3]), np.sin(rows[:, 3])]) - middles
        if np.abs(offsets).max() > 0.501:
            raise ValueError(f"{loc}'s eccentricities and angles do not match its x and y")
    else:
        raise ValueError(f"{loc} does not give its fields' sigmas: name its COEFF file too")
    return Layout.of_fields(middles + offsets.clip(-_OFF_MIDDLE, _OFF_MIDDLE), sigmas, widths)


def _read(path: Path) -> NDArray[Any]:
    with path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    try:
        if len(content) > MAX_FILE_BYTES:
            raise ValueError(f"it is larger than {MAX_FILE_BYTES:,} bytes")
        return _load_matlab(content) if content.startswith(b"MATLAB") else load_array(content)
    except ValueError as error:
        raise ValueError(f"cannot read {path}: {error}") from error


def _load_matlab(content: bytes) -> NDArray[Any]:
    from scipy.io import loadmat

    try:
        arrays = [v for name, v in loadmat(io.BytesIO(content)).items() if name[:2] != "__"]
    except Exception as error:  # SciPy passes on whatever its parts raise
        raise ValueError(f"it is not a whole MATLAB file of version 5 to 7 ({error})") from error
    if (
        len(arrays) != 1
        or not isinstance(arrays[0], np.ndarray)
        or arrays[0].dtype.kind not in "fiO"
    ):
        raise ValueError("it must hold just one array")
    return arrays[0]


def _fit(kernels: NDArray[Any], widths: NDArray[Any], path: Path) -> tuple[Any, Any]:
    """Return the offset from its window's middle, and the sigma, of each kernel's Gaussian."""
    kernels = kernels.ravel()
    if kernels.dtype != object or len(kernels) != len(widths):
        raise ValueError(
            f"{path} is not a COEFF file with a kernel for each of {len(widths):,} nodes"
        )
    offsets, sigmas = np.zeros((len(widths), 2)), np.full(len(widths), np.nan)
    for width in np.unique(widths).astype(int)[::-1]:
        nodes = np.flatnonzero(widths == width)
        for node in nodes:
            kernel = kernels[node]
            plain = isinstance(kernel, np.ndarray) and kernel.dtype.kind in "fiu"
            if (
                not plain
                or kernel.shape != (width, width)
                or not 0 < kernel.min() <= kernel.max() < 1e9
            ):
                raise ValueError(f"{path}'s kernel {node} is not {width}×{width} positive weights")
        stack = np.stack(kernels[nodes].tolist()).astype(float)
        stack /= stack.sum(axis=(1, 2), keepdims=True)
        # Two pixels fix no sigma, so it is taken in proportion to the wider kernels'.
        usual = np.nanmedian(sigmas / widths) if np.isfinite(sigmas).any() else 0.28
        with np.errstate(all="ignore"):
            offsets[nodes], sigmas[nodes], errors = _fit_alike(stack, usual * width)
        if not (errors <= TOLERANCE).all():
            raise ValueError(
                f"{path}'s kernel {nodes[~(errors <= TOLERANCE)][0]} is not a round Gaussian "
                "within half a pixel of its window's middle"
            )
    return offsets, sigmas


def _fit_alike(kernels: NDArray[Any], usual_sigma: float) -> tuple[Any, Any, Any]:
    """Fit parabolas to the logarithms of K×W×W kernels. Also return each one's worst error."""
    count, width, _ = kernels.shape
    steps = np.arange(width) - (width - 1) / 2
    logs = np.log(np.stack([kernels.sum(axis=1), kernels.sum(axis=2)], axis=1))
    slopes = logs @ steps / max(steps @ steps, 1e-9)
    sigmas = np.full(count, usual_sigma)
    if width > 2:
        bend = steps**2 - np.mean(steps**2)
        sigmas = np.sqrt(-0.5 * (bend @ bend) / (logs @ bend).mean(axis=1))
    offsets = (slopes * sigmas[:, None] ** 2).clip(-_OFF_MIDDLE, _OFF_MIDDLE)
    sides = np.exp(-0.5 * ((steps - offsets[..., None]) / sigmas[:, None, None]) ** 2)
    sides /= sides.sum(axis=2, keepdims=True)
    errors = np.abs(sides[:, 0, None] * sides[:, 1, :, None] - kernels).sum(axis=(1, 2))
    return offsets, sigmas, errors * 255 / 2
