"""Where a retina's nodes lie, and the file that stores them (see docs/formats.md)."""

from __future__ import annotations

import hashlib
import io
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import ArrayLike, NDArray

FORMAT_VERSION = 1
MIN_NODES, MAX_NODES = 16, 2_000_000
MAX_RADIUS = 8192  # px

_SHIPPED = Path(__file__).with_name("data")
_MAX_FILE_BYTES = 32 * MAX_NODES
_MIN_SIGMA, _MIN_WIDTH = 0.4, 3  # px; a shrunken fovea then interpolates between pixels
_NEIGHBOURS = 5


class Layout:
    """A retina at scale 1: a tessellation, and the rule that sizes its receptive fields.

    A node of spacing d has a Gaussian field of sigma `sigma_per_spacing`·d, cut off at a
    width of `width_per_spacing`·d. Both are one number, or both one for each node. `id` is a hash
    of all of this.
    """

    def __init__(
        self,
        centres: ArrayLike,
        spacings: ArrayLike,
        sigma_per_spacing: ArrayLike = 0.5,
        width_per_spacing: ArrayLike = 2.4,
    ) -> None:
        """Take N×2 (x, y) centres and N spacings, in pixels."""
        self.centres: NDArray[np.float32] = np.array(centres, "<f4", order="C")
        self.spacings: NDArray[np.float32] = np.array(spacings, "<f4")
        self.sigma_per_spacing = np.array(sigma_per_spacing, "<f8").squeeze()
        self.width_per_spacing = np.array(width_per_spacing, "<f8").squeeze()
        self._check()
        self.centres.flags.writeable = self.spacings.flags.writeable = False
        self.radius = float(np.hypot(*self.centres.T.astype(float)).max())
        rule = np.array([self.sigma_per_spacing, self.width_per_spacing], "<f8")
        content = self.centres.tobytes() + self.spacings.tobytes() + rule.tobytes()
        self.id = hashlib.sha256(content).hexdigest()[:16]

    @classmethod
    def of_fields(cls, centres: Any, sigmas: Any, widths: Any) -> Layout:
        """Make the layout that has these very fields, in pixels."""
        spacings = spacings_of(centres).astype(np.float32)
        if not spacings.all():
            raise ValueError("six or more nodes have the same centre")
        return cls(centres, spacings, sigmas / spacings, (widths - 1e-6) / spacings)

    def __len__(self) -> int:
        return len(self.spacings)

    @property
    def name(self) -> str:
        """The name of the shipped retina that this is, or else its id."""
        return next((name for name in shipped() if Layout.load(name).id == self.id), self.id)

    def fields(self, scale: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return each field's sigma and whole width, in pixels."""
        spacings = self.spacings.astype(float)
        sigmas, widths = self.sigma_per_spacing * spacings, self.width_per_spacing * spacings
        least: tuple[Any, Any] = _MIN_SIGMA, _MIN_WIDTH
        if self.sigma_per_spacing.ndim:  # fields that were chosen one by one may be smaller
            least = np.minimum(sigmas, _MIN_SIGMA), np.minimum(np.ceil(widths), _MIN_WIDTH)
        return np.maximum(least[0], sigmas * scale), np.maximum(least[1], np.ceil(widths * scale))

    def _check(self) -> None:
        if self.spacings.ndim != 1 or self.centres.shape != (len(self), 2):
            raise ValueError(
                f"centres {self.centres.shape} and spacings {self.spacings.shape} "
                "must have the shapes (N, 2) and (N,)"
            )
        if not MIN_NODES <= len(self) <= MAX_NODES:
            raise ValueError(f"a retina has {MIN_NODES} to {MAX_NODES:,} nodes, not {len(self):,}")
        if not 1 <= np.abs(self.centres).max() <= MAX_RADIUS:
            raise ValueError(f"centres must be finite, and reach out 1 to {MAX_RADIUS} px")
        if not np.all((self.spacings > 0) & (self.spacings <= MAX_RADIUS)):
            raise ValueError(f"spacings must be above 0 and at most {MAX_RADIUS} px")
        sigma, width = self.sigma_per_spacing, self.width_per_spacing
        if sigma.shape != width.shape or sigma.shape not in ((), (len(self),)):
            raise ValueError("sigma_per_spacing and width_per_spacing need one value each, or N")
        if not np.all(
            (sigma >= 0.01) & (sigma <= 100) & (sigma <= 2 * width) & (width <= 12 * sigma)
        ):
            raise ValueError(
                "sigma_per_spacing must be 0.01 to 100, and width_per_spacing 0.5 to 12 times that"
            )

    def to_bytes(self) -> bytes:
        """Return the content of a retina file."""
        buffer = io.BytesIO()
        np.savez(
            buffer,
            version=FORMAT_VERSION,
            centres=self.centres,
            spacings=self.spacings,
            sigma_per_spacing=self.sigma_per_spacing,
            width_per_spacing=self.width_per_spacing,
        )
        return buffer.getvalue()

    @classmethod
    def load(cls, name: str | Path) -> Layout:
        """Read a shipped retina by name, or a retina file."""
        path = _SHIPPED / f"{name}.npz" if name in shipped() else Path(name).expanduser()
        if not path.is_file():
            raise FileNotFoundError(
                f"no retina '{name}': give {', '.join(shipped())} or the path of a retina file"
            )
        with path.open("rb") as file:
            return cls.read(file, str(path))

    @classmethod
    def read(cls, file: BinaryIO, name: str) -> Layout:
        """Read a retina file's content. `name` is for errors."""
        try:
            return cls._read(file)
        except Exception as error:  # NumPy passes on whatever its parsers raise
            raise ValueError(f"{name} is not a usable retina file: {str(error)[:200]}") from error

    @classmethod
    def _read(cls, content: BinaryIO) -> Layout:
        with zipfile.ZipFile(content) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_FILE_BYTES:
                raise ValueError(f"it unpacks to more than {_MAX_FILE_BYTES:,} bytes")
        content.seek(0)
        with np.load(content, allow_pickle=False) as file:
            if (version := int(file["version"])) != FORMAT_VERSION:
                raise ValueError(
                    f"it has format version {version}, and this release reads {FORMAT_VERSION}"
                )
            return cls(
                file["centres"],
                file["spacings"],
                file["sigma_per_spacing"],
                file["width_per_spacing"],
            )


def spacings_of(points: Any) -> NDArray[np.float64]:
    """Return the mean distance from each of N×2 points to its five nearest neighbours."""
    from scipy.spatial import KDTree

    return KDTree(points).query(points, k=_NEIGHBOURS + 1)[0][:, 1:].mean(axis=1)


def spiral(model: Layout, count: int) -> NDArray[np.float64]:
    """Return a sunflower spiral of `count` points, with a layout's spread of eccentricities."""
    radii = np.sort(np.hypot(*model.centres.T.astype(float)))
    radii = np.interp((np.arange(count) + 0.5) / count * len(radii), np.arange(len(radii)), radii)
    angles = np.arange(count) * np.pi * (3 - np.sqrt(5))
    return radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])


def shipped() -> list[str]:
    """Return the names of the retinas that come with the package."""
    return sorted(path.stem for path in _SHIPPED.glob("*.npz"))
