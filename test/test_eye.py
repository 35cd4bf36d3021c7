import math

import cv2
import numpy as np
import pytest
import scenes

from retina_ros.retina import Retina, encodings
from retina_ros.retina.eye import Eye
from retina_ros.retina.records import Fixation, Frame, Header, Pinhole


def see(eye, pixels, encoding="bgr8", time=1.0):
    camera = Pinhole.from_fov(pixels.shape[1], pixels.shape[0], 1.2)
    return eye.see(Frame(Header.at(time), pixels, encoding), camera)


@pytest.mark.parametrize("encoding", [*scenes.COLOUR_ENCODINGS, "mono8", "mono16"])
@pytest.mark.parametrize("big_endian", [False, True])
def test_every_encoding_gives_the_same_samples(rng, encoding, big_endian):
    bgr = cv2.resize(rng.integers(30, 226, (5, 6, 3), np.uint8), (320, 240))
    data, step = scenes.pack(scenes.encode(bgr, encoding), padding=5, big_endian=big_endian)
    pixels = encodings.view_pixels(data, encoding, 320, 240, step, big_endian=big_endian)
    plain = (scenes.encode(bgr, "mono8"), "mono8") if "mono" in encoding else (bgr, "bgr8")
    eye = Eye(Retina.load("4k", "cpu"))
    for fixation in [(160, 120), (161, 121), (0, 0), (319, 239), (93, 90)]:
        eye.look(Fixation(Header(), *fixation))
        found, expected = see(eye, pixels, encoding), see(eye, *plain)
        assert found.encoding == plain[1]
        difference = np.abs(found.samples.astype(int) - expected.samples)
        assert difference.mean() < 1
        assert difference.max() <= 8


@pytest.mark.parametrize(
    ("length", "arguments", "cause"),
    [
        (3840 * 2, ("rgb8", 1920, 2, 3840), "at least 5760 bytes, not 3840"),
        (0, ("rgb8", 4, 4, 0), "at least 12 bytes, not 0"),
        (47, ("rgb8", 4, 4, 12), "needs 48 bytes, not 47"),
        (0, ("mono8", 0, 0, 0), "0×0"),
        (64, ("32FC1", 4, 4, 16), "'32FC1' is not one of"),
        (40, ("yuyv", 5, 4, 10), "whole groups"),
    ],
)
def test_a_malformed_frame_is_refused_with_its_numbers(length, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        encodings.view_pixels(bytes(length), *arguments)


@pytest.mark.parametrize(
    ("description", "stored"),
    [
        ("png", "bgr8"),
        ("rgb8; png compressed bgr8", "bgr8"),
        ("rgb8; png compressed rgb8", "rgb8"),
        ("mono16; png compressed ", "mono16"),
        ("bayer_grbg8; png compressed ", "bayer_grbg8"),
    ],
)
def test_compressed_frames_follow_image_transport(room, description, stored):
    pixels = scenes.encode(scenes.view(room), stored)
    found, encoding = encodings.decompress(cv2.imencode(".png", pixels)[1], description)
    assert encoding == stored
    np.testing.assert_array_equal(found, pixels)


@pytest.mark.parametrize("data", [b"", b"\xff\xd8\xff nonsense"])
def test_bad_compressed_data_is_refused(data):
    with pytest.raises(ValueError, match=f"{len(data)} bytes of 'jpeg'"):
        encodings.decompress(data, "jpeg")


def test_the_retina_fits_each_frame_size_and_recentres(large):
    eye = Eye(large)
    for width, height in [(1920, 1080), (640, 400), (320, 240), (1280, 960)]:
        vector = see(eye, np.full((height, width, 3), 90, np.uint8))
        assert vector.fixation == (width // 2, height // 2)
        assert (vector.samples == 90).all()
        assert min(0.97 * height, large.size) <= eye.retina.size <= height
        eye.look(Fixation(Header(), 5, 5))
    assert see(Eye(large, fit=False), np.zeros((240, 320, 3), np.uint8)).scale == 1


def test_the_fixation_is_carried_to_the_frame_but_not_for_ever(large):
    eye, pixels = Eye(large), np.zeros((480, 640, 3), np.uint8)
    eye.look(Fixation(Header.at(10), 100, 50, 200, -400))
    assert see(eye, pixels, time=10.1).fixation == (120, 10)
    assert see(eye, pixels, time=99).fixation == (150, 0)
    assert see(eye, pixels, time=3).fixation == (100, 50)
    with pytest.raises(ValueError, match="finite"):
        eye.look(Fixation(Header(), math.nan, 0))
