"""Messages as bytes, with no ROS."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from retina_ros.data.messages import OURS, Codec
from retina_ros.share import share_directory


@functools.cache
def _store(name: str = "", definition: str = "") -> Any:
    """Return the standard types with ours, or with one type as a bag defines it."""
    store = get_typestore(Stores.EMPTY if definition else Stores.ROS2_JAZZY)
    types = get_types_from_msg(definition, name) if definition else {}
    for path in () if definition else (share_directory() / "msg").glob("*.msg"):
        types |= get_types_from_msg(path.read_text("utf-8"), OURS + path.stem)
    store.register(types)
    return store


@functools.cache
def _ros1_store() -> Any:
    return get_typestore(Stores.ROS1_NOETIC)


def definition_of(type_name: str) -> str:
    """Return a type's fields, and those of the types in it, as a bag stores them."""
    return _store().generate_msgdef(type_name, ros_version=2)[0]  # type: ignore[no-any-return]


def serialise(codec: Codec, value: Any) -> memoryview:
    """Return a value's message in CDR."""
    message = codec.fill(value, _blank(codec.type_name))
    return _store().serialize_cdr(message, codec.type_name)  # type: ignore[no-any-return]


def deserialise(codec: Codec, data: Any, definition: str = "", ros1: bool = False) -> Any:
    """Return a message's value. Our own types are read as the bag defines them, if it does."""
    name = codec.type_name
    try:
        if ros1:
            return codec.decode(_ros1_store().deserialize_ros1(data, name))
        store = _store(name, definition) if definition and name.startswith(OURS) else _store()
        return codec.decode(store.deserialize_cdr(data, name))
    except ValueError:
        raise
    except Exception as error:  # rosbags passes on whatever its generated code raises
        raise ValueError(f"its {len(data)} bytes are not a {name}") from error


def _blank(type_name: str) -> Any:
    store = _store()
    return store.types[type_name](*(_zero(*kind) for _, kind in store.fielddefs[type_name][1]))


def _zero(node: Any, detail: Any) -> Any:
    if node == Nodetype.NAME:
        return _blank(detail)
    if node == Nodetype.BASE:
        return "" if detail[0] == "string" else np.zeros((), detail[0]).item()
    (_, (base, _)), length = detail
    return [] if base == "string" else np.zeros(length * (node == Nodetype.ARRAY), base)
