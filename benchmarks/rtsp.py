"""The ONVIF loop with H.264 through a real RTSP server, which is killed and restarted midway.

    python benchmarks/rtsp.py > benchmarks/results/rtsp.json

It needs `mediamtx` on the path. The simulated camera has no video delay, so all that
`retina calibrate` measures is added by encoding, serving and decoding.
"""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import av
import numpy as np

from retina_ros.benchmark import timing
from retina_ros.cli import runtime
from retina_ros.devices.calibration import Calibration
from retina_ros.nodes import NODES, environment
from retina_ros.sim.world import load_scene

sys.path.append(str(Path(__file__).parents[1] / "test"))
import fake_servers
from cheap_camera import CheapCamera

USER, PASSWORD = fake_servers.USER, fake_servers.PASSWORD = "admin", "p@ss#w&rd"
RETINA = [sys.executable, "-m", "retina_ros.cli"]


def server_settings(port: int) -> dict:
    """Open one loopback socket, with none of the server's other protocols."""
    reader = {"user": USER, "pass": PASSWORD, "permissions": [{"action": "read"}]}
    return {
        **dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False),
        "logLevel": "error",
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        "authInternalUsers": [reader, {"user": "any", "permissions": [{"action": "publish"}]}],
        "paths": {"all_others": {}},
    }


def publish(camera: CheapCamera, url: str, ending: threading.Event) -> None:
    """Send the camera's view at 30 Hz, with a key frame each second, whenever the server is up."""
    while not ending.wait(0.1):
        with (
            contextlib.suppress(av.FFmpegError),
            av.open(url, "w", "rtsp", {"rtsp_transport": "tcp"}) as out,
        ):
            options = {"preset": "ultrafast", "tune": "zerolatency", "g": "30", "threads": "1"}
            video = out.add_stream("libx264", 30, options)
            video.width, video.height = 640, 400
            while not ending.wait(-time.monotonic() % (1 / 30)):
                out.mux(video.encode(av.VideoFrame.from_ndarray(camera.frame(), "bgr24")))


def main(folder: Path, stack: contextlib.ExitStack) -> dict:
    """Calibrate, track, kill the server, and track again."""

    def start(*command: object) -> subprocess.Popen:
        process = subprocess.Popen(list(map(str, command)), stdout=sys.stderr, cwd=folder)
        stack.callback(process.wait, 20)
        stack.callback(process.send_signal, signal.SIGINT)
        return process

    def errors(seconds: float) -> dict:
        camera.errors.clear()
        time.sleep(seconds)
        return {
            "median_deg": round(np.median(camera.errors), 2),
            "max_deg": round(max(camera.errors), 2),
        }

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "server.yml").write_text(json.dumps(server_settings(port)))
    server, camera = (
        start("mediamtx", "server.yml"),
        CheapCamera(load_scene(), video_delay=0, ball_pace=0),
    )
    onvif = stack.enter_context(fake_servers.WebCamera(camera))
    onvif.stream_uri = f"rtsp://127.0.0.1:{port}/view"
    stack.callback((ending := threading.Event()).set)
    threading.Thread(target=publish, args=(camera, onvif.stream_uri, ending), daemon=True).start()
    time.sleep(2)

    where = {"head": "onvif", "host": "127.0.0.1", "port": onvif.port, "user": USER}
    began = time.monotonic()
    if start(
        *RETINA, "calibrate", "--out=c.yaml", *(f"--{k}={v}" for k, v in where.items())
    ).wait():
        raise SystemExit("the calibration failed")
    results = {"calibration_s": round(time.monotonic() - began)}
    results["added_delay_s"] = round(Calibration.load(folder / "c.yaml").video_delay, 3)

    camera.began, camera.ball_pace = None, 1.0
    settings = {**where, "source": "onvif", "calibration": "c.yaml"}
    start(
        *RETINA,
        "run",
        *NODES,
        "--ros-args",
        *(w for k, v in settings.items() for w in ("-p", f"{k}:={v}")),
    )
    fake_servers.wait(lambda: camera.began)
    time.sleep(2)
    results["before"] = errors(15)

    killed = time.monotonic()
    server.kill()
    fake_servers.wait(lambda: not camera.moving)
    results["stopped_after_s"] = round(time.monotonic() - killed, 2)
    time.sleep(3)
    restarted = time.monotonic()
    start("mediamtx", "server.yml")
    fake_servers.wait(lambda: camera.moving)
    results["moving_again_after_s"] = round(time.monotonic() - restarted, 2)
    fake_servers.wait(lambda: camera.errors[-1] < 2)
    results["within_2_deg_after_s"] = round(time.monotonic() - restarted, 2)
    time.sleep(1)
    return {**results, "after": errors(15)}


if __name__ == "__main__":
    runtime.prepare()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ.update(environment.private_network(), RETINA_PASSWORD=PASSWORD)
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as cleanup:
        print(json.dumps({**timing.machine(), **main(Path(scratch), cleanup)}, indent=1))
