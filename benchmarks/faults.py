"""Puts the running nodes through faults, and fails if they miss a bound.

    python benchmarks/faults.py restart rigs page soak > benchmarks/results/faults.json

benchmarks/hosts.py does the same across a bad network, and test/malformed.py with bad input.
"""

import argparse
import contextlib
import json
import os
import re
import signal
import socket
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import requests
from topics import usage

from retina_ros import msg
from retina_ros.benchmark import timing
from retina_ros.cli import runtime
from retina_ros.data.messages import header_of
from retina_ros.devices.calibration import Axis, Calibration
from retina_ros.nodes import GAZE_NODES, NODES, environment
from retina_ros.sim.world import load_scene
from retina_ros.web.server import TOKEN_HEADER

sys.path.append(str(Path(__file__).parents[1] / "test"))
import fake_servers
from cheap_camera import CheapCamera
from ros_graph import Graph

STOP, RESUME, GROWTH, DRIFT = 0.5, 3.0, 0.05, 1.25  # s, s, of memory, and times the first latency
FRAME = 33  # ms


def restart(graph: Graph, folder: Path, _: float) -> dict:
    """Kill each of five processes, three times. The head is VISCA's, which has no timeout."""
    camera, shares = CheapCamera(load_scene(), ball_pace=0.25), (-1, -0.01, 0.01, 1)
    axis = Axis(shares, tuple(-camera.speed(share) for share in shares))
    (known := folder / "c.yaml").write_bytes(Calibration(70, 0.06, 0.11, axis, axis).to_bytes())
    os.environ["RETINA_PASSWORD"], rows = fake_servers.PASSWORD, {name: [] for name in NODES}
    states = graph.listen(msg.GazeState, "gaze/state")
    with fake_servers.WebCamera(camera) as web, fake_servers.ViscaCamera(camera) as visca:
        where = {"host": "127.0.0.1", "port": visca.port, "user": fake_servers.USER}
        settings = {"head": "visca", "source": web.video, "calibration": known, **where}
        processes = {name: graph.run(name, **settings) for name in NODES}
        for name in NODES * 3:
            graph.wait(lambda: camera.began and np.max(camera.errors[-60:]) < 2)
            graph.wait(lambda: camera.moving, period=0.002)
            killed = time.monotonic()
            processes[name].stop(signal.SIGKILL)
            graph.spin(1)
            last = max(index for index, move in enumerate(camera.moves) if any(move[1:]))
            stopped = camera.moves[last + 1][0] - killed
            processes[name], started = graph.run(name, **settings), time.monotonic()
            graph.wait(lambda: camera.moving and states[-1].state == "pursue", period=0.005)
            rows[name].append((stopped, time.monotonic() - started))
        for process in processes.values():
            process.stop()
    worst = {name: np.max(row, axis=0).round(2).tolist() for name, row in rows.items()}
    return {
        **{name: {"stopped_s": row[0], "resumed_s": row[1]} for name, row in worst.items()},
        "passed": all(stop <= STOP and resume <= RESUME for stop, resume in worst.values()),
    }


def rigs(graph: Graph, folder: Path, _: float) -> dict:
    """Run two rigs in one domain, and stop one's head."""
    from std_srvs.srv import SetBool

    seen = {}
    for rig in ("a", "b"):
        graph.run(*NODES, namespace=rig, frame_id=rig, width=640, height=400)
        kinds = {"sim/truth": msg.SimTruth, "pan_tilt/command": msg.PanTiltCommand}
        seen[rig] = [graph.listen(kind, f"{rig}/{topic}") for topic, kind in kinds.items()]
    graph.wait(lambda: all(len(truths) > 150 for truths, _ in seen.values()))
    enable = graph.node.create_client(SetBool, "a/pan_tilt/enable")
    graph.wait(enable.service_is_ready)
    graph.wait(enable.call_async(SetBool.Request(data=False)).done)
    graph.spin(6)
    results = {
        "foreign_commands": sum(
            command.header.frame_id not in (rig, "") for rig in seen for command in seen[rig][1]
        ),
        "stopped_rig_turned_deg": np.degrees(np.ptp([t.pan for t in seen["a"][0][-150:]])),
        "other_rig_error_deg": np.degrees(max(t.error for t in seen["b"][0][-150:])).round(2),
        "shared_topics": [
            name
            for name, _ in graph.node.get_topic_names_and_types()
            if not name.startswith((f"{graph.namespace}/a/", f"{graph.namespace}/b/"))
        ],
    }
    crossed = results["foreign_commands"] or results["stopped_rig_turned_deg"]
    return {**results, "passed": bool(not crossed and results["other_rig_error_deg"] < 1)}


class Loop:
    """The demo's nodes in one process, timed from outside."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._delays = graph, []
        self.process = graph.run(*GAZE_NODES, "recorder", "viewer")
        graph.node.create_subscription(msg.PanTiltCommand, "pan_tilt/command", self._note, 100)
        graph.wait(lambda: len(self._delays) > 150)

    def _note(self, command: msg.PanTiltCommand) -> None:
        if command.header.frame_id:
            self._delays.append(time.time() - header_of(command).time)

    def measure(self, seconds: float) -> dict:
        """Return the latency from capture to command, and what the process uses."""
        self._delays.clear()
        _, before = usage([self.process.child])
        self._graph.spin(seconds)
        memory, after = usage([self.process.child])
        return {
            **timing.statistics(self._delays),
            "resident_mb": round(memory, 1),
            "cores_busy": round((after - before) / seconds, 3),
        }


def page(graph: Graph, folder: Path, _: float) -> dict:
    """Time the loop with no browser, one that asks as the page does, and eight that never read."""
    loop, leave = Loop(graph), threading.Event()
    host, port = re.search(r"http://(\S+):(\d+)", loop.process.log).groups()
    path, results = "/state/backprojection", {"no browser": loop.measure(15)}

    def watch() -> None:
        with requests.Session() as session:
            session.trust_env = False
            while not leave.wait(0.05):
                session.get(f"http://{host}:{port}{path}", headers={TOKEN_HEADER: "none"})

    (browser := threading.Thread(target=watch)).start()
    graph.spin(2)
    results["one browser"] = loop.measure(15)
    asking = f"GET {path} HTTP/1.1\r\nHost: {host}\r\n{TOKEN_HEADER}: none\r\n\r\n".encode()
    with contextlib.ExitStack() as stack:
        for _ in range(8):
            stack.enter_context(socket.create_connection((host, port))).sendall(asking * 100)
        results["and eight stalled"] = loop.measure(8)
    leave.set()
    browser.join()
    medians, tails = ([row[key] for row in results.values()] for key in ("median_ms", "p99_ms"))
    return {**results, "passed": medians[2] <= DRIFT * medians[1] and max(tails) < FRAME}


def soak(graph: Graph, folder: Path, minutes: float) -> dict:
    """Run the loop, and compare its last five minutes with its first."""
    loop = Loop(graph)
    rows = [loop.measure(60) for _ in range(round(minutes))]
    memory, medians = ([row[key] for row in rows] for key in ("resident_mb", "median_ms"))
    flat = max(memory) <= (1 + GROWTH) * memory[0]
    return {
        "resident_mb": memory,
        "median_ms": medians,
        "commands": sum(row["calls"] for row in rows),
        "passed": bool(flat and np.median(medians[-5:]) <= DRIFT * np.median(medians[:5])),
    }


if __name__ == "__main__":
    parts = {part.__name__: part for part in (restart, rigs, page, soak)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--minutes", type=float, default=30, help="of the soak")
    arguments, results = parser.parse_args(), {}
    runtime.prepare()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ.update(environment.private_network())
    for name in arguments.parts:
        with (
            tempfile.TemporaryDirectory() as scratch,
            contextlib.redirect_stdout(sys.stderr),
            Graph(Path(scratch)) as graph,
        ):
            results[name] = parts[name](graph, Path(scratch), arguments.minutes)
    print(json.dumps({**timing.machine(), **results}, indent=1))
    sys.exit(not all(result["passed"] for result in results.values()))
