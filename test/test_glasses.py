import gzip
import json
import shutil

import cv2
import numpy as np
import pytest
import scenes

from retina_ros.data import glasses
from retina_ros.data.bag import Bag
from retina_ros.data.clusters import place_retina
from retina_ros.data.views import Views

SIZE = (320, 240)


def segments(data, name):
    return glasses.read_segments(data / "devices" / name, pytest.fail)


def test_a_real_glasses_2_recording(data):
    (segment,) = segments(data, "tobii_g2_glassesviewer/projects/raoscyb/recordings/gzz7stc")
    valid, shown = np.isfinite(segment.points[:, 0]), segment.times >= 0
    assert (len(valid), valid.sum(), (~shown).sum()) == (1424, 1331, 26)
    assert segment.times[shown][0] == pytest.approx(3e-6)
    assert segment.points[shown][0].tolist() == [0.5277, 0.4007]


def test_a_real_glasses_3_recording(data):
    (segment,) = segments(data, "tobii_g3_eyedentify3d")
    assert (len(segment.times), np.isnan(segment.points[:, 0]).sum()) == (6547, 412)
    assert segment.gaze(segment.times[np.nanargmin(segment.points[:, 1])], 1920, 1080) is None


@pytest.mark.parametrize(
    ("name", "counts"), [("demo_recording", (1, 1788, 292)), ("multi_part", (3, 4200, 928))]
)
def test_real_neon_recordings(data, name, counts):
    parts = segments(data, f"neon_pupil_labs/{name}")
    assert (len(parts), len(parts[0].times), sum(len(p.frame_times) for p in parts)) == counts
    assert all(any(part.gaze(time, 1600, 1200) for time in part.frame_times) for part in parts)


def looks(time):
    return 60 + 300 * time, 100.0


def lines(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress("\r\n".join(map(json.dumps, rows)).encode()))


def recording(path, kind, room):
    """Make 15 frames, with gaze at 100 Hz that is lost round the sixth."""
    times = np.arange(-10, 60) / 100
    points = [None if 0.13 < time < 0.2 else looks(time) for time in times]
    shares = [point and (np.add(point, 0.5) / SIZE).tolist() for point in points]
    if kind == "glasses 2":
        rows = [
            {"ts": round(7e6 + t * 1e6), "s": 0 if s else 1, "gp": s or [0, 0]}
            for t, s in zip(times, shares, strict=True)
        ]
        lines(
            path / "segments/1/livedata.json.gz", [*rows, {"ts": 7_200_000, "s": 0, "vts": 200_000}]
        )
        video = path / "segments/1/fullstream.mp4"
    elif kind == "glasses 3":
        rows = [
            {"type": "gaze", "timestamp": t, "data": {"gaze2d": s} if s else {}}
            for t, s in zip(times, shares, strict=True)
        ]
        lines(path / "gazedata.gz", rows)
        video = path / "scenevideo.mp4"
    else:
        path.mkdir(parents=True)
        kept, start = [point is not None for point in points], 1_760_838_201_262_000_000
        (start + np.rint(times[kept] * 1e9).astype("<i8")).tofile(path / "gaze ps1.time")
        np.array([point for point in points if point], "<f4").tofile(path / "gaze ps1.raw")
        video = path / "Neon Scene Camera v1 ps1.mp4"
        (start + np.arange(15, dtype="<i8") * 10**9 // 30).tofile(video.with_suffix(".time"))
    scenes.write_video(video, [scenes.view(room, SIZE)] * 15)
    return path


@pytest.mark.parametrize("kind", ["glasses 2", "glasses 3", "neon"])
def test_the_eye_follows_the_wearer_into_a_bag_and_a_data_set(retina, room, tmp_path, kind):
    recording(tmp_path / "classes" / "shelf" / "r1", kind, room)
    retina("convert", "classes/shelf/r1", "bag", "--retina", "4k")
    fixations = np.array([vector.fixation for vector in Bag(tmp_path / "bag", print).vectors()])
    expected = np.array([looks((index - (index == 5)) / 30) for index in range(15)])
    np.testing.assert_allclose(fixations, expected, atol=7)
    retina("dataset", "add", "set", "classes", "--retina", "4k", "--fixations", 3)
    entries = Views(tmp_path / "set").entries
    assert [entry.label for entry in entries] == ["shelf"] * 3
    assert [entry.x * 320 for entry in entries] == pytest.approx([130] * 3, abs=8)


def test_a_missing_video_and_a_cut_file_are_named(retina, data, room, tmp_path):
    shutil.copytree(data / "devices" / "tobii_g3_eyedentify3d", tmp_path / "r")
    assert "lacks its scene video, scenevideo.mp4" in retina("convert", "r", "bag", fails=True)
    (tmp_path / "r/gazedata.gz").write_bytes((tmp_path / "r/gazedata.gz").read_bytes()[:200_000])
    (segment,) = glasses.read_segments(tmp_path / "r", (warnings := []).append)
    assert 2000 < len(segment.times) < 6547
    assert "cut short" in warnings[0]


def test_clusters_are_found_in_the_scene_although_the_head_moves(room, rng):
    scene, spots = cv2.resize(scenes.view(room), (400, 300)), np.array([(120, 110), (280, 190)])
    shifts = rng.integers(0, (80, 60), (160, 2))
    frames = [
        (0, scene[y : y + 240, x : x + 320], tuple(spots[i % 2] - (x, y) + rng.normal(0, 3, 2)))
        for i, (x, y) in enumerate(shifts)
    ]
    places = place_retina(frames, 4)
    assert len(places) == 2 * 4
    for index, point in places.items():
        assert point + shifts[index] == pytest.approx(spots[index % 2], abs=3)
