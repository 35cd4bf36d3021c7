import csv
import math

import cv2
import numpy as np
import pytest
import scenes
from scenes import retina_command

from retina_ros.data.fixations import read_fixations
from retina_ros.devices import photos
from retina_ros.devices.poses import Pose
from retina_ros.evaluating.exploring import explore
from retina_ros.evaluating.fixations import score_maps
from retina_ros.retina import Retina
from retina_ros.retina.eye import Eye
from retina_ros.retina.records import Frame, Header, Pinhole
from retina_ros.sim.figures import Figure
from retina_ros.sim.world import Actor, World
from retina_ros.vision.box import Box
from retina_ros.vision.movement import Movement
from retina_ros.vision.overview import Overview
from retina_ros.vision.saliency import SIDE, open_saliency
from retina_ros.vision.stills import StillExplorer

CAMERA = Pinhole.from_fov(640, 480, math.radians(70))


@pytest.fixture(scope="module")
def network():
    return open_saliency(backend="cpu")


def spotted(*spots):
    picture = np.full((480, 640, 3), 120, np.uint8)
    for spot in spots:
        cv2.circle(picture, spot, 14, (30, 30, 230), -1)
    return picture


def test_the_papers_method_agrees_with_a_plain_reading_of_it(room):
    saliency = open_saliency("sift", "4k")
    frame = cv2.resize(scenes.view(room), (320, 240), interpolation=cv2.INTER_AREA)
    vector = Eye(saliency.retina).see(Frame(Header(), frame), Pinhole.from_fov(320, 240, 1))
    found = saliency.read(vector)
    features = cv2.SIFT.create().detect(saliency.retina.backproject(vector.samples), found.seen)
    rows, columns = np.indices(found.seen.shape)
    squares = [(columns - f.pt[0]) ** 2 + (rows - f.pt[1]) ** 2 for f in features]
    expected = np.exp(-0.5 * np.min(squares, axis=0) / (37 / 6) ** 2)
    assert len(features) > 20
    np.testing.assert_allclose(found.window.pixels, expected, atol=1e-3)
    y, x = divmod((cv2.blur(expected, (37, 37)) * found.seen).argmax(), len(expected))
    middle = saliency.retina.size // 2
    assert found.peaks().points[0, :2] == pytest.approx((160 + x - middle, 120 + y - middle))


@pytest.mark.parametrize("name", ["4k", "50k"])
def test_the_overview_is_the_frame_shrunk(rng, name):
    smooth = cv2.resize(rng.integers(0, 256, (9, 12, 3), np.uint8), (640, 480), interpolation=2)
    retina = Retina.load(name, "cpu")
    vector = Eye(retina).see(Frame(Header(), smooth), CAMERA)
    window = Overview(retina, 48).window(vector)
    rows, columns = np.nonzero(window.seen(vector.fixation, window.span / 2, CAMERA, 2))
    x, y = np.rint(window.to_frame(Box(columns, rows))[:2]).astype(int)
    assert np.abs(window.pixels[rows, columns] - smooth[y, x].astype(int)).mean() < 2
    assert not window.pixels[0, 0].any()


def test_there_is_no_centre_bias(network):
    strengths = []
    for spot in [(320, 240), (180, 240), (320, 380), (430, 130)]:
        vector = Eye(network.retina).see(Frame(Header(), spotted(spot)), CAMERA)
        x, y, strength = network.read(vector).peaks().points[0]
        assert math.dist((x, y), spot) < 12
        strengths.append(strength)
    assert np.ptp(strengths) < 0.1


@pytest.mark.parametrize("speed", [0, 0.4])
def test_only_what_moves_in_the_room_counts_as_moving(room, network, rng, speed):
    actor = Actor(
        lambda t: (0.15 + speed * t, 0), lambda _: 0.1, Figure.random("ball", rng, True), 0
    )
    world, eye, movement = World(room, CAMERA, actors=[actor]), Eye(network.retina), Movement()
    overview = Overview(network.retina, SIDE)
    for time in np.arange(12) / 30:
        pose = Pose(Header.at(time), 0.9 * time, -0.3 * time, 0.9, -0.3)
        fixation = (300, 220) if time < 0.2 else (360, 250)
        vector = eye.see(Frame(pose.header, world.render(time, pose)), CAMERA, fixation)
        whole = overview.window(vector)
        moving = movement.measure(whole, whole.seen(fixation, whole.span / 2, CAMERA, 2), time)
        if time > 0.1:
            x, y, width, _ = whole.from_frame(world.boxes[0])
            near = np.hypot(*(np.indices(moving.shape).T - (y, x)).T) < 1.2 * width
            assert moving[~near].sum() < 3
            assert moving[near].sum() > 20 if speed else moving[near].sum() < 3


def test_human_fixations_are_predicted(data, network):
    pictures = photos.find(data / "fixations" / "images")[70::3]
    fixations = read_fixations(data / "fixations" / "fixations.csv", pictures)
    score = score_maps(StillExplorer(network), fixations)
    assert score["auc"] > 0.82
    assert score["nss"] > 1.5
    assert score["shuffled_auc"] > 0.7


def test_exploring_a_room_beats_random_saccades(room, network, rng):
    times = explore(
        room // 2 + cv2.cvtColor(room[..., 1], cv2.COLOR_GRAY2BGR) // 2,
        network,
        rng,
        CAMERA,
        fps=5,
    )
    assert times["retina"][-1] < min(times["random"][-1], times["random peaks"][-1]) / 2


@pytest.mark.parametrize("size", [(1, 1), (7, 900), (3000, 2000)])
@pytest.mark.parametrize("method", ["network", "sift"])
def test_pictures_of_any_size_get_a_map(rng, size, method):
    picture = cv2.resize(rng.integers(0, 256, (9, 9, 3), np.uint8), size)
    scan = StillExplorer(open_saliency(method, "4k")).scan(picture, 2)
    assert scan.saliency.shape == size[::-1]
    assert 0 <= scan.saliency.min() <= scan.saliency.max() <= 1
    assert ((scan.path >= -0.5) & (scan.path < size)).all()


def test_the_command_writes_maps_and_paths_and_names_what_it_cannot_read(tmp_path):
    spots = [(180, 200), (450, 300)]
    for name in ("=a, é.JPG", "b.png"):
        (tmp_path / name).write_bytes(cv2.imencode(".png", spotted(*spots))[1])
    (tmp_path / "broken.jpg").write_bytes(b"no")
    result = retina_command("saliency", ".", "--out", "maps/new", cwd=tmp_path)
    assert result.returncode == 1
    assert "cannot read broken.jpg" in result.stderr
    saliency = cv2.imread(str(tmp_path / "maps/new/b.png"), cv2.IMREAD_UNCHANGED)
    assert (saliency.shape, saliency.max()) == ((480, 640), 255)
    rows = list(csv.DictReader((tmp_path / "maps/new/scanpaths.csv").read_text().splitlines()))
    assert [row["image"] for row in rows] == ["'=a, é.JPG"] * 5 + ["b.png"] * 5
    path = [(float(row["x"]), float(row["y"])) for row in rows[5:]]
    assert path[0] == (320, 240)
    np.testing.assert_allclose(sorted(path[1:3]), spots, atol=12)


def test_the_command_overwrites_no_picture_and_no_map_of_its_own(tmp_path):
    for name in ("a.png", "a.jpg"):
        cv2.imwrite(str(tmp_path / name), spotted())
    before = (tmp_path / "a.png").read_bytes()
    for names, cause in ((["a.png"], "is also an input"), (["a.jpg", "a.png"], "would both be")):
        assert cause in retina_command("saliency", *names, "--out", ".", cwd=tmp_path).stderr
    assert (tmp_path / "a.png").read_bytes() == before


def test_fixation_tables_are_read_as_spreadsheets_save_them(tmp_path):
    table, picture = tmp_path / "f.csv", tmp_path / "é.jpg"
    table.write_bytes('\ufeffY, Image ,X\r\n2,"é.jpg",1.5\r\n,,\r\n4,other.jpg,3\r\n'.encode())
    assert read_fixations(table, [picture])[picture].tolist() == [[1.5, 2]]
    for text, cause in (("image,x\n", "no header"), ("image,x,y\né.jpg,nan,1\n", "line 2")):
        table.write_text(text)
        with pytest.raises(ValueError, match=cause):
            read_fixations(table, [picture])
