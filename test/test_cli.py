import csv
import json
import math
import signal
import subprocess

import cv2
import pytest
import scenes
from scenes import retina_command

from retina_ros.devices import sources
from retina_ros.nodes.environment import missing_ros
from retina_ros.retina import Retina


def test_the_demo_tracks_and_makes_a_video(tmp_path):
    result = retina_command("demo", "--seconds", 2, "--size", "640x400", "--json", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    summary = json.loads(result.stdout.splitlines()[-1])
    assert summary["frames"] + summary["dropped"] == 60
    assert summary["ros"] == (not missing_ros())
    assert summary["median_error_deg"] < 2
    assert summary["median_latency_ms"] > 0
    assert [path.name for path in tmp_path.iterdir()] == ["retina_demo.mp4"]
    assert (
        len(list(sources.frames(sources.Video(tmp_path / "retina_demo.mp4")))) == summary["frames"]
    )


def test_ctrl_c_ends_the_demo_quietly(tmp_path):
    command = [*scenes.RETINA, "demo", "--seconds", "600"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, cwd=tmp_path
    ) as demo:
        assert any(
            "Watch at http://127.0.0.1:" in line or "without ROS" in line for line in demo.stdout
        )
        demo.send_signal(signal.SIGINT)
        assert "Traceback" not in demo.communicate(timeout=60)[0]
    assert demo.returncode == 0
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", ["video", "folder"])
def test_track_writes_a_row_for_each_frame(room, tmp_path, kind):
    path = [(200 + 12 * i, 200 + 3 * i) for i in range(25)]
    frames = [scenes.view(room, ball=ball) for ball in [*path, *[None] * 5]]
    if kind == "video":
        source = scenes.write_video(tmp_path / "a: é.mp4", frames)
    else:
        (source := tmp_path / "pictures").mkdir()
        for i, frame in enumerate(frames):
            cv2.imwrite(str(source / f"{i}.{'PNG' if i % 2 else 'jpg'}"), frame)
        (source / "._0.jpg").write_bytes(b"what macOS leaves behind")
    result = retina_command("track", source.name, "--out", "out.csv", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert header[:4] == ["frame", "x", "y", "found"]
    assert [(row[0], row[3]) for row in rows] == [(str(i), str(int(i < 25))) for i in range(30)]
    for row, ball in zip(rows, path, strict=False):
        assert math.dist(map(float, row[1:3]), ball) < 3


def test_build_makes_a_retina_that_loads(tmp_path):
    result = retina_command("build", "--nodes", 300, "--iterations", 3000, "--out", tmp_path / "r")
    assert "300 nodes" in result.stdout
    assert Retina.load(tmp_path / "r", "cpu").id in result.stdout


def test_bench_writes_json_with_no_data(tmp_path, monkeypatch):
    monkeypatch.setenv("RETINA_ROS_DATA", str(tmp_path))
    result = retina_command("bench", "--seconds", 0, "--out", tmp_path / "bench.json")
    assert result.returncode == 0, result.stderr
    rows = json.loads((tmp_path / "bench.json").read_text())["results"]["Sampling"]
    assert list(rows) == ["SciPy CSR", "one thread"]
    assert all(0 < row["median_ms"] <= row["p99_ms"] for row in rows.values())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("track absent.mp4 --out kept.csv", "no such video"),
        ("track junk.mp4 --out kept.csv", "not a video"),
        ("track junk.mp4 --out junk.mp4", "also an input"),
        ("track junk.mp4 --out absent/out.csv", "there is no folder"),
        ("track . --out kept.csv", "holds no pictures"),
        ("track /dev/null --out kept.csv", "no V4L2 camera"),
        ("build --nodes 3 --out kept.csv", "nodes, not 3"),
        ("demo --scene junk.mp4", "cannot read junk.mp4"),
        ("demo --seconds nan", "--seconds"),
    ],
)
def test_bad_input_gets_one_clear_line_and_loses_nothing(tmp_path, arguments, cause):
    for name in ("junk.mp4", "kept.csv"):
        (tmp_path / name).write_text("precious")
    result = retina_command(*arguments.split(), cwd=tmp_path)
    assert result.returncode == 1
    assert cause in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"] * 2
