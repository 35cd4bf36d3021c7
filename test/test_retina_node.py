"""The retina node as a real process, behind a camera driver that knows nothing of us."""

import array
import math

import cv2
import numpy as np
import pytest
import scenes

msg = pytest.importorskip("retina_ros.msg")

from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from ros_graph import image_message
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from retina_ros.data import messages
from retina_ros.retina import Cortex, Gabor, Opponent, Pyramid, Retina, rectify

BALL = (400, 180)


def test_every_encoding_size_and_driver_gives_the_same_target(graph, room):
    frame, targets = scenes.view(room, ball=BALL), graph.listen(msg.Target, "target")

    def check(publisher, message, ball=BALL):
        target = graph.ask(publisher, message, targets)
        assert target.found
        assert math.dist((target.x, target.y), ball) < 1.5

    raw = graph.node.create_publisher(Image, "cam/image", 1)
    graph.run("retina", "tracker", remap=["image_raw:=cam/image"])
    for i, encoding in enumerate(scenes.COLOUR_ENCODINGS):
        check(raw, image_message(frame, encoding, padding=7 * (i % 3), big_endian=i % 4 == 1))
    check(raw, image_message(scenes.view(room, (1280, 720), (700, 300), 25)), (700, 300))
    assert not graph.ask(raw, image_message(frame, "mono16"), targets).found
    graph.node.destroy_publisher(raw)

    jpeg = CompressedImage(format="rgb8; jpeg compressed bgr8")
    jpeg.data = array.array("B", cv2.imencode(".jpg", frame)[1].tobytes())
    compressed = graph.node.create_publisher(CompressedImage, "cam/image/compressed", 1)
    check(compressed, jpeg)
    graph.node.destroy_publisher(compressed)

    best_effort = graph.node.create_publisher(Image, "cam/image", qos_profile_sensor_data)
    check(best_effort, image_message(scenes.view(room, (320, 240), (200, 90), 10)), (200, 90))


def test_reliable_1080p_frames_all_arrive_with_their_headers(graph, room):
    graph.run("retina")
    graph.wait(lambda: graph.node.count_subscribers("image_raw"))
    vectors = graph.listen(msg.ImageVector, "imagevector")
    publisher = graph.node.create_publisher(Image, "image_raw", 5)
    message = image_message(scenes.view(room, (1920, 1080)))
    message.header.frame_id = "theirs"
    graph.ask(publisher, message, vectors)
    for count in range(1, 21):
        message.header.stamp.sec, message.header.stamp.nanosec = 1_900_000_000, count
        publisher.publish(message)
        graph.wait(lambda: vectors[-1].header == message.header, period=0.01)
    assert (len(vectors[-1].data), vectors[-1].encoding, vectors[-1].scale) == (150_000, "bgr8", 1)


def test_best_effort_loss_is_reported_with_its_remedy(graph, room):
    node = graph.run("retina")
    graph.listen(msg.ImageVector, "imagevector")
    publisher = graph.node.create_publisher(Image, "image_raw", qos_profile_sensor_data)
    message = image_message(np.zeros((2160, 3840, 3), np.uint8))
    graph.wait(
        lambda: "make the camera's publisher reliable" in node.log,
        lambda: publisher.publish(message),
    )


def test_malformed_frames_get_one_message_and_the_node_goes_on(graph, room):
    node, vectors = graph.run("retina"), graph.listen(msg.ImageVector, "imagevector")
    publisher = graph.node.create_publisher(Image, "image_raw", 10)
    good, bad = image_message(scenes.view(room)), image_message(scenes.view(room))
    bad.step = 1280
    graph.ask(publisher, good, vectors)
    for _ in range(5):
        publisher.publish(bad)
        graph.spin(0.05)
    graph.ask(publisher, good, vectors)
    assert node.log.count("640×480 bgr8 needs a step of at least 1920 bytes, not 1280") == 1


def test_pictures_geometry_intrinsics_and_fixation(graph, room, large):
    graph.run("retina", fov_deg=90)
    publisher = graph.node.create_publisher(Image, "image_raw", 1)
    vectors = graph.listen(msg.ImageVector, "imagevector")
    frame = image_message(scenes.view(room, (640, 400)), "rgb8")
    assert graph.ask(publisher, frame, vectors).camera.fx == pytest.approx(320)

    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    geometry = graph.listen(msg.RetinaGeometry, "retina/geometry", latched)
    graph.wait(lambda: geometry)
    assert messages.GEOMETRY.decode(geometry[0]).layout.id == vectors[0].retina_id == large.id

    picture = graph.ask(publisher, frame, graph.listen(Image, "backprojection/image"))
    retina = large.scaled(vectors[-1].scale)
    expected = retina.backproject(np.reshape(vectors[-1].data, (-1, 3)))
    np.testing.assert_allclose(messages.IMAGE.decode(picture).pixels, expected, atol=1)
    cortex = graph.ask(publisher, frame, graph.listen(Image, "cortex/image"))
    assert (cortex.height, cortex.width, cortex.step, cortex.encoding) == (192, 368, 1104, "bgr8")

    info = CameraInfo(
        width=1280, height=800, k=[403.0, 0.0, 651.0, 0.0, 404.0, 405.0, 0.0, 0.0, 1.0]
    )
    info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height = 320, 200, 640, 400
    infos = graph.node.create_publisher(CameraInfo, "camera_info", 1)
    fixations = graph.node.create_publisher(msg.Fixation, "fixation", 1)

    def publish():
        infos.publish(info)
        fixations.publish(msg.Fixation(x=10.0, y=20.0))
        publisher.publish(frame)

    graph.wait(lambda: (vectors[-1].camera.fx, vectors[-1].fixation_x) == (403, 10), publish)
    assert (vectors[-1].camera.cx, vectors[-1].camera.cy) == (331, 205)


def test_each_further_response_is_the_librarys(graph, room):
    graph.run("retina", retina="4k", cortex="log-alpha", overlap=0.1)
    retina, pixels = Retina.load("4k", "cpu"), scenes.view(room)
    publisher, frame = (
        graph.node.create_publisher(Image, "image_raw", 1),
        image_message(pixels, "rgb8"),
    )
    plain = graph.ask(publisher, frame, graph.listen(msg.ImageVector, "imagevector"))
    vector = messages.IMAGE_VECTOR.decode(plain)
    cells = Opponent(retina).sample(pixels, vector.fixation)
    for topic, expected in {
        "opponent/imagevector": cells,
        "opponent/rectified": rectify(cells),
        "pyramid/imagevector": Pyramid(retina).decompose(vector.samples),
        "gabor/imagevector": Gabor(retina).energy(vector.samples),
    }.items():
        answer = graph.ask(publisher, frame, graph.listen(msg.ImageVector, topic))
        assert answer.encoding == f"32FC{expected.shape[1]}"
        np.testing.assert_allclose(np.frombuffer(answer.data, "<f4"), expected.ravel(), atol=0.1)
    rows, columns = Cortex(retina, "log-alpha", 0.1).shape
    for kind, maps in {"cortex": 1, "opponent": 2, "pyramid": 1, "gabor": 1}.items():
        picture = graph.ask(publisher, frame, graph.listen(Image, f"{kind}/image"))
        assert (picture.height, picture.width) == (maps * rows, columns)
        assert np.ptp(picture.data) > 20
