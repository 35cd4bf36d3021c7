import resource
import shutil
import signal
import sqlite3
from pathlib import Path

import numpy as np
import pytest
import scenes
import zstandard
from rosbags import rosbag2
from rosbags.highlevel import AnyReader

from retina_ros.data import bag_writer, messages, types
from retina_ros.data.bag import Bag
from retina_ros.data.bag_writer import BagWriter, Recording
from retina_ros.devices import sources
from retina_ros.devices.lens import CameraInfo
from retina_ros.retina import Cortex, Layout, Retina
from retina_ros.retina.records import Frame, Header, ImageVector, Pinhole

CAMERA = Pinhole(64, 48, 50, 51, 31, 23)


def vector(index, nodes=4196):
    samples = np.random.default_rng(index).integers(0, 256, (nodes, 3), np.uint8)
    return ImageVector(
        Header(10**9 + index * 10**7, "é"), "fa1fe70e9f2ec859", 1, (3, 4), CAMERA, samples
    )


def write_vectors(path, count):
    bag = BagWriter(path)
    for index in range(count):
        bag.write("/imagevector", messages.IMAGE_VECTOR, vector(index), 10**9 + index * 10**7)
        bag.save()
    bag.close()
    return path


def stamps(path, warnings=None):
    return [
        v.header.nanoseconds
        for v in Bag(path, ([] if warnings is None else warnings).append).vectors()
    ]


def camera_bag(path, plugin, mode, topics=("/cam/image_raw",)):
    """Write three frames with someone else's writer."""
    writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[plugin])
    writer.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)
    with writer:
        for topic in ("/cam/camera_info", *topics):
            codec = messages.CAMERA_INFO if "info" in topic else messages.IMAGE
            connection = writer.add_connection(topic, codec.type_name, typestore=types._store())
            for index in range(3):
                header = Header(10**9 + index)
                frame = Frame(header, np.full((48, 64, 3), (10 * index, 0, 200), np.uint8), "rgb8")
                value = CameraInfo(header, CAMERA) if "info" in topic else frame
                writer.write(
                    connection,
                    10**9 + index + (codec is messages.IMAGE),
                    types.serialise(codec, value),
                )
    return path


def test_a_video_becomes_a_bag_that_others_read_and_that_describes_itself(
    retina, room, rng, tmp_path
):
    frames = [scenes.view(room, (320, 240), (100 + 9 * i, 90)) for i in range(10)]
    scenes.write_video(tmp_path / "v.mp4", frames)
    shipped = Layout.load("4k")
    (tmp_path / "own.npz").write_bytes(
        Layout(shipped.centres[::-1], shipped.spacings[::-1]).to_bytes()
    )
    retina("convert", "v.mp4", "out", "--retina", "own.npz")
    own = Retina.load("own.npz", "cpu")
    (tmp_path / "own.npz").unlink()
    with AnyReader([tmp_path / "out"]) as reader:  # it knows our types only from the bag
        counts = {connection.topic: connection.msgcount for connection in reader.connections}
        read = {c.topic: reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()}
    assert counts == {"/retina/geometry": 1, "/imagevector": 10, "/cortex/image": 10}
    samples = read["/imagevector"].data.reshape(-1, 3)
    last = list(sources.frames(sources.Video(tmp_path / "v.mp4")))[-1]
    np.testing.assert_allclose(samples, own.sample(last, (160, 120)), atol=0.51)
    np.testing.assert_array_equal(read["/cortex/image"].data, Cortex(own).render(samples).ravel())
    assert np.diff(stamps(tmp_path / "out")) == pytest.approx(1e9 / 30, rel=0.01)
    retina("bag", "retina", "out", "--out", "again.npz")
    assert Layout.load("again.npz").id == own.id
    assert "30.0 Hz" in retina("bag", "info", "out")
    retina("bag", "video", "out", "--out", "film.mp4")
    assert len(list(sources.frames(sources.Video(tmp_path / "film.mp4")))) == 10
    assert "never overwrites" in retina("convert", "v.mp4", "out", fails=True)


def test_imagevectors_are_forty_times_smaller_than_frames_even_of_noise(tmp_path):
    bag = BagWriter(tmp_path / "b")
    bag.write(
        "/retina/geometry", messages.GEOMETRY, messages.Geometry(Header(), Layout.load("50k")), 0
    )
    for index in range(150):
        bag.write("/imagevector", messages.IMAGE_VECTOR, vector(index, 50_000), index)
    bag.close()
    assert 40 * sum(f.stat().st_size for f in bag.path.iterdir()) < 150 * 1920 * 1080 * 3


def test_our_bytes_are_rclpys():
    pytest.importorskip("retina_ros.msg")
    from rclpy.serialization import deserialize_message, serialize_message

    from retina_ros.nodes.bus import encode, message_class

    codec, value = messages.IMAGE_VECTOR, vector(1)
    theirs = codec.decode(
        deserialize_message(bytes(types.serialise(codec, value)), message_class(codec))
    )
    for found in (theirs, types.deserialise(codec, serialize_message(encode(codec, value)))):
        assert (found.header, found.camera) == (value.header, value.camera)
        np.testing.assert_array_equal(found.samples, value.samples)


@pytest.mark.parametrize("metadata", [True, False])
@pytest.mark.parametrize(
    ("plugin", "mode"),
    [
        ("MCAP", "STORAGE"),
        ("MCAP", "FILE"),
        ("MCAP", "MESSAGE"),
        ("SQLITE3", "NONE"),
        ("SQLITE3", "FILE"),
    ],
)
def test_camera_bags_of_every_kind_convert(retina, tmp_path, plugin, mode, metadata):
    path = camera_bag(tmp_path / "in", plugin, mode).rename(tmp_path / "a b#?é")
    if not metadata:
        (path / "metadata.yaml").unlink()
    assert "Warning" not in retina("convert", path, "out", "--retina", "4k")
    vectors = list(Bag(tmp_path / "out", print).vectors())
    assert [v.samples[0].tolist() for v in vectors] == [[200, 0, 10 * i] for i in range(3)]
    assert vectors[-1].camera == CAMERA


def test_two_cameras_need_a_choice_and_leave_no_bag(retina, tmp_path):
    camera_bag(tmp_path / "in", "MCAP", "NONE", ("/left/image", "/right/image"))
    assert "/left/image, /right/image" in retina("convert", "in", "out", fails=True)
    assert "3 frames" in retina("convert", "in", "out", "--topic", "right/image", "--retina", "4k")


@pytest.mark.parametrize(
    ("name", "topic", "count"),
    [
        ("ros2_mcap_soccer_goal", "", 2),
        ("ros2_mcap_soccer_goal/soccer_goal_12.mcap", "", 2),
        ("ros2_sqlite3_images", "", 3),
        ("ros1/aruco_images.bag", "", 1),
        ("ros1/tiny.bag", "/dvs1/image_raw", 3),
    ],
)
def test_other_peoples_bags_convert(data, retina, tmp_path, name, topic, count):
    retina("convert", data / "bags" / name, "out", "--topic", topic, "--retina", "4k")
    assert len(stamps(tmp_path / "out")) == count


def test_a_split_bag_is_read_in_order_and_a_missing_file_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(bag_writer, "_FILE_BYTES", 1000)
    path, warnings = write_vectors(tmp_path / "b", 12), []
    assert stamps(path) == [vector(i).header.nanoseconds for i in range(12)]
    with AnyReader([path]) as reader:
        assert reader.message_count == 12
    (path / "b_10.mcap").unlink()
    assert len(stamps(path, warnings)) == 11
    assert "lacks its file b_10.mcap" in warnings[0]


def test_a_file_cut_anywhere_gives_all_that_came_before(tmp_path, rng):
    content = (write_vectors(tmp_path / "b", 8) / "b_0.mcap").read_bytes()
    for length in rng.integers(15_000, len(content), 25):
        (cut := tmp_path / "cut.mcap").write_bytes(content[:length])
        found = stamps(cut, warnings := [])
        assert found == [vector(i).header.nanoseconds for i in range(len(found))]
        assert len(found) >= min(length // 13_600, 8)
        assert "cut short" in warnings[0]


def test_what_a_killed_sqlite_recorder_left_in_its_log_is_read(tmp_path):
    (file,) = camera_bag(tmp_path / "in", "SQLITE3", "NONE").glob("*.db3")
    database = sqlite3.connect(file, isolation_level=None)
    database.execute("PRAGMA journal_mode = WAL")
    database.execute(
        "INSERT INTO messages (topic_id, timestamp, data) SELECT topic_id, timestamp + 9, data FROM messages"
    )
    shutil.copytree(tmp_path / "in", tmp_path / "killed")
    database.close()
    assert len(list(Bag(tmp_path / "killed", print).raw(lambda _: True))) == 12


@pytest.mark.parametrize("content", [b"", b"junk" * 99, zstandard.compress(b"junk")])
@pytest.mark.parametrize("name", ["a.mcap", "a.db3", "a.bag", "a.db3.zstd"])
def test_a_file_that_is_no_bag_is_refused(retina, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert f"{name} holds no message" in retina("bag", "info", name, fails=True)


def test_a_later_format_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(bag_writer, "FORMAT_VERSION", 2)
    with pytest.raises(ValueError, match="format version 2"):
        stamps(write_vectors(tmp_path / "b", 1))


def test_a_full_disk_keeps_what_was_written_and_is_reported(tmp_path):
    limits, handler = (
        resource.getrlimit(resource.RLIMIT_FSIZE),
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN),
    )
    resource.setrlimit(resource.RLIMIT_FSIZE, (5_000_000, limits[1]))
    try:
        recording = Recording(tmp_path / "b", 4)
        for index in range(600):
            recording.put("/imagevector", messages.IMAGE_VECTOR, vector(index), index, wait=True)
        with pytest.raises(OSError, match="ends there"):
            recording.close()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert len(stamps(tmp_path / "b")) > (5_000_000 - (2 << 20)) // 12_800


@pytest.mark.parametrize(
    "topics",
    [
        ["/imagevector", "/opponent/imagevector"],
        ["/opponent/imagevector", "/opponent/gabor/imagevector"],
    ],
)
def test_the_plain_imagevectors_are_told_from_derived_ones(tmp_path, topics):
    (vector,) = Bag(Path(__file__).with_name("released") / "bag", print).vectors()
    bag = BagWriter(tmp_path / "b")
    for topic in topics:
        bag.write(topic, messages.IMAGE_VECTOR, vector, 1)
    bag.close()
    assert Bag(tmp_path / "b", print).vector_topic() == topics[0]
