"""Splits the loop over two hosts, whose link loses packets and then breaks.

    python benchmarks/hosts.py > benchmarks/results/hosts.json

The hosts are network namespaces that reach nothing else. It needs root, iproute2 and iptables.
"""

import contextlib
import json
import math
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import cv2
import numpy as np

from retina_ros.benchmark import inputs, timing
from retina_ros.devices.poses import Pose
from retina_ros.nodes import environment
from retina_ros.retina.records import Header, Pinhole
from retina_ros.sim.world import World, ball_angles, load_scene

SIZE, FPS, SECONDS = (1920, 1080), 30, 15
HOSTS = {f"retina{os.getpid()}{name}": f"192.0.2.{n}" for n, name in enumerate("ab", 1)}
ROBOT, DESK = HOSTS
SCENE = next(iter(sorted((inputs.data_folder() / "photos" / "panoramas").glob("*.jpg"))), "")
DEFAULT = """<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
<transport_descriptors><transport_descriptor><transport_id>udp</transport_id><type>UDPv4</type>
</transport_descriptor></transport_descriptors>
<participant profile_name="usual" is_default_profile="true"><rtps><builtin></builtin>
<userTransports><transport_id>udp</transport_id></userTransports>
<useBuiltinTransports>false</useBuiltinTransports></rtps></participant></profiles>"""
# Put into either profile, so that the hosts find each other with no multicast.
UNICAST = """<metatrafficUnicastLocatorList><locator/></metatrafficUnicastLocatorList>
<initialPeersList><locator><udpv4><address>{}</address></udpv4></locator></initialPeersList>"""


def run(*words: object) -> None:
    """Run a command, split at its spaces."""
    subprocess.run(" ".join(map(str, words)).split(), check=True)


def lose(share: float) -> None:
    """Drop a share of the packets that arrive at each host."""
    for host in HOSTS:
        run(
            iptables := f"ip netns exec {host} iptables", "-t raw -F"
        )  # which sees packets before their datagram is put together
        if share:
            rule = f"-i link0 -m statistic --mode random --probability {share} -j DROP"
            run(iptables, "-t raw -A PREROUTING", rule)


def received() -> int:
    """Return the bytes that have crossed the link, either way."""
    command = ["ip", "-n", DESK, "-json", "-stats", "link", "show", "link0"]
    (link,) = json.loads(subprocess.check_output(command))
    return link["stats64"]["rx"]["bytes"] + link["stats64"]["tx"]["bytes"]


def robot(log: str) -> None:
    """Run the robot's nodes, and note what its head is told and does."""
    from retina_ros.cli import runtime
    from retina_ros.data import messages
    from retina_ros.nodes.process import running

    runtime.prepare()
    camera = {"width": SIZE[0], "height": SIZE[1], "scene": str(SCENE)}
    with (
        Path(log).open("w", buffering=1) as file,
        runtime.interruptible() as interrupted,
        running(["camera", "retina", "pan_tilt"], overrides={"camera": camera}) as process,
    ):

        def note(kind: str, *values: float) -> None:
            print(json.dumps([kind, time.time(), *values]), file=file)

        def on_command(command) -> None:
            if command.header.frame_id:
                note("command", time.time() - command.header.time)

        def on_truth(truth) -> None:
            note("truth", math.degrees(truth.error), abs(truth.pose.pan_velocity))

        process.nodes["pan_tilt"].input("pan_tilt/command", messages.COMMAND, on_command, 100)
        process.nodes["pan_tilt"].input("sim/truth", messages.TRUTH, on_truth)
        process.spin(interrupted)


def trial(profile: str, log: Path, stack: contextlib.ExitStack) -> dict:
    """Measure a clean link, a lossy one, and a partition of 5 s."""

    def start(host: str, peer: str, *arguments: object) -> None:
        (file := log.with_name(f"{host}.xml")).write_text(
            profile.replace("<builtin>", f"<builtin>{UNICAST.format(HOSTS[peer])}")
        )
        variables = {**os.environ, environment.two_hosts_profile()[0]: str(file)}
        # Each has its own /dev/shm, so that nothing passes but by the link.
        apart = 'mount -t tmpfs tmpfs /dev/shm && exec "$@"'
        command = ["ip", "netns", "exec", host, "sh", "-c", apart, "sh", sys.executable, *arguments]
        stack.callback((process := subprocess.Popen(command, env=variables)).wait, 20)
        stack.callback(process.send_signal, signal.SIGINT)

    def rows(kind: str, since: float) -> np.ndarray:
        lines = map(json.loads, log.read_text().split("\n")[:-1])
        return np.array([line[1:] for line in lines if line[0] == kind and line[1] > since])

    def measure(loss: float) -> dict:
        lose(loss)
        began, before = time.time(), received()
        time.sleep(SECONDS)
        commands, truths, took = rows("command", began), rows("truth", began), time.time() - began
        return {
            "commands_hz": round(len(commands) / took, 1),
            "frames_hz": round(len(truths) / took, 1),
            **(timing.statistics(commands[:, 1]) if len(commands) else {}),
            "median_error_deg": round(np.median(truths[:, 1]), 2),
            "mbit_s": round((received() - before) * 8e-6 / took, 1),
        }

    lose(0)
    log.write_text("")
    start(DESK, ROBOT, "-m", "retina_ros.cli", "run", "tracker", "gaze")
    start(ROBOT, DESK, __file__, log)
    deadline = time.time() + 60
    while len(rows("command", 0)) < 5 * FPS and time.time() < deadline:
        time.sleep(0.5)
    results = {"clean": measure(0), "2% loss": measure(0.02)}
    if results["2% loss"]["commands_hz"] > 25:
        cut = time.time()
        lose(1)
        time.sleep(5)
        lose(0.02)
        mended = time.time()
        time.sleep(12)
        truths = rows("truth", cut)
        turning, astray = (truths[:, 0] < mended) & (truths[:, 2] > 0), truths[:, 1] > 2
        results["partition"] = {
            "at_rest_after_s": round(truths[turning, 0].max() - cut, 2),
            "commands_after_s": round(rows("command", mended)[0, 0] - mended, 2),
            "within_2_deg_after_s": round(truths[astray, 0].max() - mended, 2),
        }
    return results


def frames() -> dict:
    """Return the Mbit/s of the same view as raw frames, JPEG at quality 95 and H.264 at CRF 23."""
    world = World(load_scene(SCENE), Pinhole.from_fov(*SIZE, math.radians(70)))
    video = av.CodecContext.create("libx264", "w")
    video.width, video.height, video.pix_fmt, video.framerate = *SIZE, "yuv420p", FPS
    video.options = {"preset": "veryfast", "tune": "zerolatency", "g": str(FPS)}
    sizes = []
    for index in range(4 * FPS):
        pixels = world.render(index / FPS, Pose(Header(), *ball_angles(index / FPS)))
        packets = video.encode(av.VideoFrame.from_ndarray(pixels, "bgr24"))
        sizes.append(
            (pixels.size, cv2.imencode(".jpg", pixels)[1].size, sum(p.size for p in packets))
        )
    rates = (np.mean(sizes, axis=0) * FPS * 8e-6).round(1).tolist()
    return dict(zip(("raw", "JPEG", "H.264"), rates, strict=True))


def main() -> dict:
    """Make the hosts, and try Fast DDS's defaults and then our profile."""
    os.environ.update(environment.private_network(), ROS_AUTOMATIC_DISCOVERY_RANGE="SYSTEM_DEFAULT")
    with contextlib.ExitStack() as stack:
        for host in HOSTS:
            run("ip netns add", host)
            stack.callback(run, "ip netns delete", host)
        run(f"ip -n {ROBOT} link add name link0 type veth peer name link0 netns {DESK}")
        for host, address in HOSTS.items():
            run(f"ip -n {host} address add {address}/24 dev link0")
            run(f"ip -n {host} link set link0 mtu 1500 up")
            run(f"ip -n {host} link set lo up")
        time.sleep(2)  # Fast DDS uses only the links that are up when it starts
        log, results = Path(stack.enter_context(tempfile.TemporaryDirectory()), "log"), {}
        ours = environment.two_hosts_profile()[1].read_text()
        for name, profile in {"default": DEFAULT, "two_hosts.xml": ours}.items():
            with contextlib.ExitStack() as processes:
                results[name] = trial(profile, log, processes)
    return {**results, "frames_mbit_s": frames()}


if __name__ == "__main__":
    if sys.argv[1:]:
        robot(sys.argv[1])
    else:
        print(json.dumps({**timing.machine(), **(results := main())}, indent=1))
        sys.exit("partition" not in results["two_hosts.xml"])
