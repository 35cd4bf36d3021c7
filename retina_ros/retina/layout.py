"""Where a retina's nodes lie, and the file that stores them (see docs/formats.md)."""

from __future__ import annotations

import hashlib
import io
import zipfile
import zlib
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import ArrayLike, NDArray

FORMAT_VERSION = 1
MIN_NODES, MAX_NODES = 16, 2_000_000
MAX_RADIUS = 8192  # px

_SHIPPED = Path(__file__).with_name("data")
_MAX_FILE_BYTES = 16 * MAX_NODES


class Layout:
    """A retina at scale 1: a tessellation, and the rule that sizes its receptive fields.

    A node of spacing d has a Gaussian field of sigma `sigma_per_spacing`·d, cut off at a
    width of `width_per_spacing`·d. `id` is a hash of all of this.
    """

    def __init__(
        self,
        centres: ArrayLike,
        spacings: ArrayLike,
        sigma_per_spacing: float = 0.5,
        width_per_spacing: float = 2.4,
    ) -> None:
        """Take N×2 (x, y) centres and N spacings, in pixels."""
        self.centres: NDArray[np.float32] = np.array(centres, "<f4", order="C")
        self.spacings: NDArray[np.float32] = np.array(spacings, "<f4")
        self.sigma_per_spacing = float(sigma_per_spacing)
        self.width_per_spacing = float(width_per_spacing)
        self._check()
        self.centres.flags.writeable = self.spacings.flags.writeable = False
        self.radius = float(np.hypot(*self.centres.T.astype(float)).max())
        rule = np.array([self.sigma_per_spacing, self.width_per_spacing], "<f8")
        content = self.centres.tobytes() + self.spacings.tobytes() + rule.tobytes()
        self.id = hashlib.sha256(content).hexdigest()[:16]

    def __len__(self) -> int:
        return len(self.spacings)

    @property
    def name(self) -> str:
        """The name of the shipped retina that this is, or else its id."""
        return next((name for name in shipped() if Layout.load(name).id == self.id), self.id)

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
        if not (0.1 <= sigma <= 10 and sigma <= width <= 10 * sigma):
            raise ValueError(
                f"sigma_per_spacing ({sigma}) must be 0.1 to 10, "
                f"and width_per_spacing ({width}) 1 to 10 times that"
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
        except (
            ValueError, TypeError, KeyError, EOFError, MemoryError, RuntimeError,
            zipfile.BadZipFile, zlib.error,
        ) as error:  # fmt: skip
            raise ValueError(f"{name} is not a usable retina file: {error}") from error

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


def shipped() -> list[str]:
    """Return the names of the retinas that come with the package."""
    return sorted(path.stem for path in _SHIPPED.glob("*.npz"))
