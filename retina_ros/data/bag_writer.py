"""Writes a rosbag2 folder in MCAP, so that a crash or a full disk costs only the last moment."""

from __future__ import annotations

import contextlib
import math
import os
import queue
import shutil
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
import zstandard
from mcap.writer import Writer

from retina_ros.data.messages import GEOMETRY, Codec
from retina_ros.data.types import definition_of, serialise

FORMAT_VERSION = 1

_METADATA_VERSION = 5  # rosbag2's, as Humble writes it and every later release reads it
_FILE_BYTES = 2 << 30  # a file's index is kept in memory until it closes
_SAVE = 0.25  # s between pushes to the disk
_FOR_EVER = {"sec": 9223372036, "nsec": 854775807}


def refuse_existing(path: Path) -> None:
    """Say, before any long work, that a bag cannot be made here."""
    if os.path.lexists(path):
        raise FileExistsError(f"{path} already exists, and a bag never overwrites anything")


@dataclass
class _Part:
    """One MCAP file."""

    path: Path
    channels: dict[str, int] = field(default_factory=dict)
    count: int = 0
    first: float = math.inf
    last: float = -math.inf


class BagWriter:
    """Writes values, from one thread."""

    def __init__(self, path: Path) -> None:
        refuse_existing(path)
        path.mkdir(parents=True)
        self.path = path
        self.counts: Counter[str] = Counter()
        self._codecs: dict[str, Codec] = {}
        self._parts: list[_Part] = []
        self._open()

    def write(self, topic: str, codec: Codec, value: Any, nanoseconds: int) -> None:
        """Add a value that arrived at a time."""
        if self._file.tell() > _FILE_BYTES:
            self._finish()
            self._open()
        part, data = self._parts[-1], serialise(codec, value)
        if topic not in part.channels:
            self._codecs[topic], name = codec, codec.type_name
            schema = self._writer.register_schema(name, "ros2msg", definition_of(name).encode())
            profiles = {"offered_qos_profiles": _profiles(codec)}
            part.channels[topic] = self._writer.register_channel(topic, "cdr", schema, profiles)
        self._writer.add_message(part.channels[topic], nanoseconds, data, nanoseconds)  # type: ignore[arg-type]
        part.first, part.last = min(part.first, nanoseconds), max(part.last, nanoseconds)
        part.count += 1
        self.counts[topic] += 1

    def save(self) -> None:
        """Make all so far readable, whatever happens to this process."""
        self._writer.flush()
        self._file.flush()
        self._describe()

    def close(self) -> None:
        """Write the index."""
        self._finish()
        self._describe()

    def abandon(self) -> None:
        """Let go of the file after an error, and keep what is on the disk."""
        with contextlib.suppress(OSError):
            self._file.close()

    def _open(self) -> None:
        self._parts.append(
            _Part(self.path / f"{self.path.name.lstrip('.')}_{len(self._parts)}.mcap")
        )
        self._file = self._parts[-1].path.open("xb")
        self._writer = Writer(self._file, chunk_size=2 << 20)
        # On pictures this level is twice as fast, for 6% more bytes. MCAP has no option for it.
        self._writer._Writer__zstd_compressor = zstandard.ZstdCompressor(1)  # type: ignore[attr-defined]
        self._writer.start("ros2")
        self._writer.add_metadata("retina_ros", {"version": str(FORMAT_VERSION)})

    def _finish(self) -> None:
        self._writer.finish()
        self._file.flush()
        os.fsync(self._file.fileno())
        self._file.close()

    def _describe(self) -> None:
        topics = [
            {
                "topic_metadata": {
                    "name": topic,
                    "type": codec.type_name,
                    "serialization_format": "cdr",
                    "offered_qos_profiles": _profiles(codec),
                },
                "message_count": self.counts[topic],
            }
            for topic, codec in self._codecs.items()
        ]
        information = {
            "version": _METADATA_VERSION,
            "storage_identifier": "mcap",
            **_extent(self._parts),
            "topics_with_message_count": topics,
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [part.path.name for part in self._parts],
            "files": [{"path": part.path.name, **_extent([part])} for part in self._parts],
        }
        text = yaml.dump({"rosbag2_bagfile_information": information}, Dumper=_DUMPER)
        (temporary := self.path / ".metadata.yaml").write_text(text, "utf-8")
        temporary.replace(self.path / "metadata.yaml")


_DUMPER: Any = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def _extent(parts: list[_Part]) -> dict[str, Any]:
    used = [part for part in parts if part.count]
    first, last = min((p.first for p in used), default=0), max((p.last for p in used), default=0)
    return {
        "starting_time": {"nanoseconds_since_epoch": first},
        "duration": {"nanoseconds": last - first},
        "message_count": sum(part.count for part in used),
    }


def _profiles(codec: Codec) -> str:
    """Return a reliable topic's QoS in rmw's numbers. The geometry is kept for latecomers."""
    profile = {
        "history": 1,
        "depth": 10,
        "reliability": 1,
        "durability": 1 if codec is GEOMETRY else 2,
    }
    times = {
        name: dict(_FOR_EVER) for name in ("deadline", "lifespan", "liveliness_lease_duration")
    }
    rest = {"liveliness": 1, "avoid_ros_namespace_conventions": False}
    return yaml.dump([{**profile, **times, **rest}], Dumper=_DUMPER)


class Recording:
    """A bag that a thread of its own writes. Values must not change once they are put in.

    Up to `backlog` of them wait for the disk. After a failure, `error` holds its cause.
    """

    def __init__(self, path: Path, backlog: int) -> None:
        self.bag, self.dropped = BagWriter(path), 0
        self.error: Exception | None = None
        self._queue: queue.Queue[Any] = queue.Queue(backlog)
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def put(self, topic: str, codec: Codec, value: Any, nanoseconds: int, wait: bool) -> None:
        """Add a value. If the backlog is full, `wait` for room or else drop it."""
        try:
            self._queue.put((topic, codec, value, nanoseconds), wait)
        except queue.Full:
            self.dropped += 1

    def close(self) -> None:
        """Finish the bag, and raise if it lacks anything. An empty one is removed."""
        self._queue.put(None)
        self._thread.join()
        path = self.bag.path
        if self.error:
            raise OSError(f"writing {path} failed, and it ends there: {self.error}")
        if all(topic.endswith("retina/geometry") for topic in self.bag.counts):
            shutil.rmtree(path)
        if self.dropped:
            raise OSError(f"{path} lacks {self.dropped} messages, because the disk was too slow")

    def _work(self) -> None:
        saved, item = time.monotonic(), ()
        try:
            while item is not None:
                with contextlib.suppress(queue.Empty):
                    if item := self._queue.get(timeout=_SAVE):
                        self.bag.write(*item)
                if time.monotonic() - saved >= _SAVE:
                    saved = time.monotonic()
                    self.bag.save()
            self.bag.close()
        except Exception as error:  # whatever it was, the control loop must go on
            self.error = error
            self.bag.abandon()
            while item is not None:
                item = self._queue.get()
