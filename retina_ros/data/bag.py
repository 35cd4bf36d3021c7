"""Reads a bag: ours or anyone's, whole or cut short, with or without its metadata."""

from __future__ import annotations

import contextlib
import functools
import posixpath
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from retina_ros.data import messages, storage
from retina_ros.data.messages import Codec
from retina_ros.data.types import deserialise
from retina_ros.devices.photos import natural
from retina_ros.retina import Layout
from retina_ros.retina.layout import shipped
from retina_ros.retina.records import ImageVector

Warn = Callable[[str], object]

_PICTURES = {codec.type_name: codec for codec in (messages.IMAGE, messages.COMPRESSED_IMAGE)}
_DERIVED = ("cortex", "backprojection", "saliency", "opponent", "pyramid", "gabor")
_MAX_METADATA = 10_000_000


def files_of(path: Path) -> list[Path]:
    """Return a bag's files in order, or none if the path is no bag."""
    paths = path.iterdir() if path.is_dir() else [path]
    found = {
        each
        for each in paths
        if each.name.lower().endswith(storage.SUFFIXES) and each.name[0] != "." and each.is_file()
    }
    # A recorder that dies while compressing leaves both forms.
    return sorted(
        (p for p in found if p.suffix != ".zstd" or p.with_suffix("") not in found), key=natural
    )


def _derived(topic: str) -> bool:
    """Say whether a topic is one that our nodes make of imagevectors, as `record -a` would keep."""
    folder, name = posixpath.split(topic)
    return posixpath.basename(folder) in _DERIVED and name in ("image", "imagevector", "rectified")


class Bag:
    """A bag's folder, or one file of it. Damage is passed to `warn`, and the rest is read."""

    def __init__(self, path: Path, warn: Warn) -> None:
        path.stat()
        self.path = path = path.parent if path.name == "metadata.yaml" else path
        self.files, self._warn = files_of(path), functools.cache(warn)
        if not self.files:
            raise ValueError(f"{path} is not a bag: it has no {', '.join(storage.SUFFIXES)} file")
        self.types = {c.topic: c.type_name for f in self.files for c in storage.channels(f)}
        if not self.types:
            next(self.raw(lambda _: True), None)
            raise ValueError(f"{path} holds no message that can be read")
        for name in self._listed():
            if not any(file.name.startswith(name.removesuffix(".zstd")) for file in self.files):
                warn(f"{path} lacks its file {name}")

    def raw(self, wanted: storage.Wanted) -> Iterator[storage.Raw]:
        """Give messages as bytes, in the order of their recording."""
        for file in self.files:
            try:
                yield from storage.read(file, wanted)
            except storage.NewerFormatError:
                raise
            except Exception as error:  # each library has its own, and passes on those of others
                cause = " ".join(str(error).split())[:200] or "it ends early"
                self._warn(f"{file} is cut short or damaged, and is read up to there: {cause}")

    def values(self, codecs: Mapping[str, Codec]) -> Iterator[tuple[str, int, Any]]:
        """Give the topic, the nanoseconds and the value of each message on some topics."""
        for channel, time, data in self.raw(lambda channel: channel.topic in codecs):
            try:
                value = deserialise(codecs[channel.topic], data, channel.definition, channel.ros1)
            except ValueError as error:
                self._warn(f"skipping messages on {channel.topic} in {self.path}: {error}")
            else:
                yield channel.topic, time, value

    def topics(self, codec: Codec) -> list[str]:
        """Return the topics of one type."""
        return sorted(topic for topic, name in self.types.items() if name == codec.type_name)

    def vector_topics(self) -> list[str]:
        """Return the topics of plain imagevectors. A rig's namespace may be called "opponent"."""
        topics = self.topics(messages.IMAGE_VECTOR)
        return [
            topic
            for topic in topics
            if not (_derived(topic) and f"{topic.rsplit('/', 2)[0]}/imagevector" in topics)
        ]

    def plays_vectors(self, choice: str = "") -> bool:
        """Say whether a topic, or with no choice the bag, has imagevectors rather than frames."""
        topics = [topic.strip("/") for topic in self.vector_topics()]
        return bool(topics) and choice.strip("/") in ("", *topics)

    def vector_topic(self, choice: str = "") -> str:
        """Return the topic of the imagevectors."""
        return self._one(self.vector_topics(), choice, "imagevectors")

    def camera_topics(self, choice: str = "") -> dict[str, Codec]:
        """Return the topic of a camera's frames, and then that of any CameraInfo."""
        pictures = [topic for topic, name in sorted(self.types.items()) if name in _PICTURES]
        if not choice:
            copies = {f"{topic}/compressed" for topic in pictures}
            pictures = [t for t in pictures if t not in copies and not _derived(t)]
        topic = self._one(pictures, choice, "camera frames")
        beside = posixpath.join(posixpath.dirname(topic.removesuffix("/compressed")), "camera_info")
        infos = [beside] * (beside in self.topics(messages.CAMERA_INFO))
        return {topic: _PICTURES[self.types[topic]], **dict.fromkeys(infos, messages.CAMERA_INFO)}

    def vectors(self, choice: str = "") -> Iterator[ImageVector]:
        """Give the imagevectors."""
        values = self.values({self.vector_topic(choice): messages.IMAGE_VECTOR})
        return (vector for _, _, vector in values)

    def layout(self, retina_id: str) -> Layout:
        """Return a retina's geometry, from the bag or else from the shipped retinas."""
        codecs = dict.fromkeys(self.topics(messages.GEOMETRY), messages.GEOMETRY)
        for _, _, geometry in self.values(codecs) if codecs else ():
            if geometry.layout.id == retina_id:
                return geometry.layout  # type: ignore[no-any-return]
        for layout in map(Layout.load, shipped()):
            if layout.id == retina_id:
                return layout
        raise ValueError(
            f"{self.path} lacks the geometry of the retina {retina_id}: record retina/geometry too"
        )

    def _one(self, topics: list[str], choice: str, what: str) -> str:
        chosen = [topic for topic in topics if topic.strip("/") == choice.strip("/") or not choice]
        if not topics:
            raise ValueError(f"{self.path} has no {what}; its topics are {', '.join(self.types)}")
        if len(chosen) != 1:
            raise ValueError(f"choose the topic of the {what} in {self.path}: {', '.join(topics)}")
        return chosen[0]

    def _listed(self) -> list[str]:
        """Return the names of the files that the metadata lists. Nothing else depends on it."""
        with contextlib.suppress(OSError, yaml.YAMLError, KeyError, TypeError, RecursionError):
            with (self.path / "metadata.yaml").open("rb") as file:
                document = yaml.load(file.read(_MAX_METADATA), yaml.BaseLoader)
            listed = document["rosbag2_bagfile_information"]["relative_file_paths"]
            return [posixpath.basename(name) for name in listed]
        return []
