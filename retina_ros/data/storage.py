"""Streams the messages of one bag file: MCAP, sqlite3 or ROS 1."""

from __future__ import annotations

import contextlib
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import zstandard
from mcap import records
from mcap.reader import make_reader
from mcap.stream_reader import StreamReader, breakup_chunk
from rosbags import rosbag1

from retina_ros.data.bag_writer import FORMAT_VERSION

SUFFIXES = (".mcap", ".db3", ".bag", ".mcap.zstd", ".db3.zstd")
MAX_BYTES = 1 << 30  # of one message or chunk

_ZSTD = b"\x28\xb5\x2f\xfd"  # no message in CDR starts so


class NewerFormatError(ValueError):
    """A later release wrote the bag."""


@dataclass(frozen=True)
class Channel:
    """A topic. `definition` is its type's, if the file holds one."""

    topic: str
    type_name: str
    definition: str = ""
    ros1: bool = False

    @classmethod
    def of(cls, topic: str, type_name: str, definition: str = "", ros1: bool = False) -> Channel:
        """Describe a topic, whether or not its type is spelled with /msg/."""
        package, _, name = type_name.replace("/msg/", "/").partition("/")
        return cls(topic, f"{package}/msg/{name}", definition, ros1)


Raw = tuple[Channel, int, Any]  # with the nanoseconds at which it was recorded, and its bytes
Wanted = Callable[[Channel], bool]


def read(path: Path, wanted: Wanted) -> Iterator[Raw]:
    """Give a file's messages in order. Where it is damaged, its library's error comes out."""
    name = path.name.lower().removesuffix(".zstd")
    reader = {".mcap": _mcap, ".db3": _sqlite, ".bag": _ros1}[Path(name).suffix]
    for channel, time, data in reader(path, wanted):
        if not channel.ros1 and data[:4] == _ZSTD:
            if zstandard.frame_content_size(data) > MAX_BYTES:
                raise ValueError(f"a message unpacks to more than {MAX_BYTES:,} bytes")
            data = zstandard.decompress(data, MAX_BYTES)
        yield channel, time, data


def channels(path: Path) -> set[Channel]:
    """Return a file's topics: from its index, or failing that from as much as can be read."""
    if path.suffix.lower() == ".mcap":
        with contextlib.suppress(Exception), path.open("rb") as file:
            summary: Any = make_reader(file).get_summary()
            counts = summary.statistics.channel_message_counts
            used = [channel for key, channel in summary.channels.items() if counts.get(key)]
            if used:
                return {_channel(channel, summary.schemas) for channel in used}
    found: set[Channel] = set()
    with contextlib.suppress(Exception):  # reading the messages reports the damage
        for _ in read(path, lambda channel: bool(found.add(channel))):  # type: ignore[func-returns-value]
            pass
    return found


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        packed = path.suffix.lower() == ".zstd"
        yield (
            zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
            if packed
            else file
        )


def _channel(record: Any, schemas: dict[int, Any]) -> Channel:
    schema = schemas.get(record.schema_id)
    if schema is None or record.message_encoding not in ("cdr", "ros1"):
        return Channel(record.topic, record.message_encoding)
    definition = schema.data.decode() if schema.encoding == "ros2msg" else ""
    return Channel.of(record.topic, schema.name, definition, record.message_encoding == "ros1")


def _mcap(path: Path, wanted: Wanted) -> Iterator[Raw]:
    schemas: dict[int, Any] = {}
    known: dict[int, Channel] = {}
    with _opened(path) as file:
        for outer in StreamReader(file, emit_chunks=True, record_size_limit=MAX_BYTES).records:
            chunk = isinstance(outer, records.Chunk)
            if chunk and outer.uncompressed_size > MAX_BYTES:  # type: ignore[attr-defined]
                raise ValueError(f"a chunk unpacks to more than {MAX_BYTES:,} bytes")
            for record in breakup_chunk(outer, validate_crc=True) if chunk else [outer]:  # type: ignore[arg-type]
                if isinstance(record, records.Message):
                    if wanted(channel := known[record.channel_id]):
                        yield channel, record.log_time, record.data
                elif isinstance(record, records.Schema):
                    schemas[record.id] = record
                elif isinstance(record, records.Channel):
                    known[record.id] = _channel(record, schemas)
                elif isinstance(record, records.Metadata) and record.name == "retina_ros":
                    version = record.metadata.get("version")
                    if version != str(FORMAT_VERSION):
                        raise NewerFormatError(
                            f"{path} has format version {version}, "
                            f"and this release reads {FORMAT_VERSION}"
                        )


def _sqlite(path: Path, wanted: Wanted) -> Iterator[Raw]:
    with contextlib.ExitStack() as stack:
        if path.suffix.lower() == ".zstd":
            unpacked = stack.enter_context(tempfile.NamedTemporaryFile())
            shutil.copyfileobj(stack.enter_context(_opened(path)), unpacked)
            unpacked.flush()
            path = Path(unpacked.name)
        # A killed recorder leaves its last messages in a log. Otherwise nothing need be written.
        mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
        database = sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True)
        stack.callback(database.close)
        definitions = {}
        with contextlib.suppress(sqlite3.OperationalError):  # before Iron there are none
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
            definitions = dict(database.execute(f"{query} WHERE encoding = 'ros2msg'"))
        query = "SELECT id, name, type FROM topics WHERE id IN (SELECT topic_id FROM messages)"
        known = {
            key: Channel.of(name, kind, definitions.get(kind, ""))
            for key, name, kind in database.execute(query)
        }
        keys = ",".join(str(int(key)) for key, channel in known.items() if wanted(channel))
        query = f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({keys})"
        for key, time, data in database.execute(f"{query} ORDER BY timestamp"):
            yield known[key], time, data


def _ros1(path: Path, wanted: Wanted) -> Iterator[Raw]:
    with rosbag1.Reader(path) as reader:
        known = {c.id: Channel.of(c.topic, c.msgtype, ros1=True) for c in reader.connections}
        if chosen := [c for c in reader.connections if c.msgcount and wanted(known[c.id])]:
            for connection, time, data in reader.messages(chosen):
                yield known[connection.id], time, data
