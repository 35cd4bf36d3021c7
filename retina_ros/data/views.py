"""The pictures of a data set's samples, in a form that PyTorch reads directly."""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from retina_ros.data.dataset import SPLITS, DataSet, Entry
from retina_ros.retina import Cortex, Retina
from retina_ros.retina.kernels import Cpu

VIEWS = ("cortical", "backprojected", "crop", "shrunk")


def shrunk_side(cortex: Cortex) -> int:
    """Return the side of a square with as many pixels as a cortical image."""
    return round(math.sqrt(math.prod(cortex.shape)))


class Views:
    """One of VIEWS of a split, or of all. Item i is a uint8 H×W×3 BGR array and a label's index.

    This is a map-style data set for `torch.utils.data.DataLoader`, with any number of workers.
    """

    def __init__(self, path: str | Path, view: str = VIEWS[0], split: str | None = None) -> None:
        if view not in VIEWS or split not in (None, *SPLITS):
            raise ValueError(f"a view is one of {', '.join(VIEWS)}; a split, {', '.join(SPLITS)}")
        self.path, self.view = Path(path), view
        with DataSet(self.path) as data:
            entries, self.layout, self.retina_name = data.entries(), data.layout, data.retina_name
        self.labels = sorted({entry.label for entry in entries})
        self.entries = [entry for entry in entries if split in (None, entry.split)]
        self._indices = {label: index for index, label in enumerate(self.labels)}
        self._opened: tuple[int, DataSet, Cortex] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_opened": None}

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, index: int) -> tuple[NDArray[np.uint8], int]:
        entry = self.entries[index]
        return self.picture(entry), self._indices[entry.label]

    @property
    def cortex(self) -> Cortex:
        """The compact cortex of the set's retina."""
        return self._open()[2]

    def picture(self, entry: Entry) -> NDArray[np.uint8]:
        """Return one sample's view."""
        _, data, cortex = self._open()
        if self.view in VIEWS[2:]:
            if not (content := data.content(entry.id, self.view)):
                raise ValueError(
                    f"{entry.name} gave only imagevectors, so it has no '{self.view}' view"
                )
            return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR)  # type: ignore[return-value]
        vector = np.frombuffer(data.content(entry.id, "vector") or b"", np.uint8)
        vector = vector.reshape(len(self.layout), -1)
        render = cortex.render if self.view == VIEWS[0] else cortex.retina.backproject
        return render(vector.repeat(3 // vector.shape[1], axis=1))  # type: ignore[no-any-return]

    def _open(self) -> tuple[int, DataSet, Cortex]:
        if not self._opened or self._opened[0] != os.getpid():  # a connection cannot cross a fork
            self._opened = os.getpid(), DataSet(self.path), Cortex(Retina(self.layout, Cpu()))
        return self._opened
