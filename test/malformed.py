"""Feeds every parser damaged copies of sound input, and uses whatever it accepts.

    python test/malformed.py [ROUNDS [SEED [PARSER...]]]

Each copy must be accepted, or refused by a ValueError or OSError that says why, within the caps.
"""

import contextlib
import faulthandler
import gzip
import io
import json
import pickle
import random
import re
import resource
import struct
import sys
import tempfile
import time
import traceback
import warnings
import zipfile
from pathlib import Path
from unittest import mock

import cv2
import fake_servers
import numpy as np
from cheap_camera import CheapCamera
from test_glasses import recording

from retina_ros.data import glasses, messages, types
from retina_ros.data.bag import Bag
from retina_ros.data.bag_writer import BagWriter
from retina_ros.data.listing import find_items
from retina_ros.data.retinavision import import_retina
from retina_ros.devices import visca
from retina_ros.devices.calibration import Axis, Calibration
from retina_ros.devices.heads import Condition
from retina_ros.devices.lens import CameraInfo, Lens
from retina_ros.devices.link import Login
from retina_ros.devices.poses import Pose
from retina_ros.devices.protocols import open_link
from retina_ros.gaze.gaze import Gaze
from retina_ros.nodes import environment
from retina_ros.retina import Cortex, Layout, Retina
from retina_ros.retina.eye import Eye
from retina_ros.retina.records import Fixation, Frame, Header, Pinhole
from retina_ros.vision.box import Box
from retina_ros.vision.model import SHIPPED, Model
from retina_ros.vision.saliency import open_saliency
from retina_ros.vision.tracker import Tracker

MEMORY, SECONDS = 4 << 30, 30  # of address space for all, and for each copy

WORDS = [
    b"",
    b"0",
    b"-1",
    b"1e-300",
    b"1e308",
    b"nan",
    b"-inf",
    b"9" * 5000,
    b"null",
    b"[]",
    b"{}",
    b"\xff",
    b"[" * 3000,
]
NUMBERS = [struct.pack("<i", n) for n in (0, 1, -1, 16384, 2**31 - 1)]
NUMBERS += [struct.pack("<d", n) for n in (0, -1, 1e-300, 1e11, -1e11, 1e308, np.nan, np.inf)]
CAMERA, HEADER = Pinhole.from_fov(64, 48, 1.2), Header.at(5, "eye")
PIXELS = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)


def damage(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice((1, 1, 2, 5))):
        span = len(data) if rng.random() < 0.4 else min(len(data), 200)  # structure is at the ends
        at = rng.randrange(span + 1)
        at = len(data) - at if rng.random() < 0.2 else at
        kind = rng.randrange(8)
        if kind == 0:
            del data[at : at + rng.choice((1, 8, 100, len(data)))]
        elif kind == 1:
            data[at:at] = data[rng.randrange(at + 1) : at][:500]
        elif kind == 2:
            data[at : at + 1] = rng.randbytes(1)
        elif (
            kind < 6
            and data[:40].isascii()
            and (words := list(re.finditer(rb"[-\w.]+", data[:20_000])))
        ):
            start, end = rng.choice(words).span()
            data[start:end] = rng.choice(WORDS)
        else:
            number, at = rng.choice(NUMBERS), at - at % 4
            data[at : at + len(number)] = number
    return bytes(data)


def message_parsers():
    eye, tracker, follower = (
        Eye(Retina.load("50k", "cpu")),
        Tracker(backend="cpu"),
        Tracker(backend="cpu"),
    )
    small, saliency = Eye(Retina.load("4k", "cpu")), open_saliency(backend="cpu")
    vector = eye.see(frame := Frame(HEADER, PIXELS), CAMERA)
    target, peaks, pose = (
        tracker.track(vector),
        saliency.read(vector).peaks(),
        Pose(HEADER, 0.1, 0.2),
    )

    def see(frame, camera=None):
        small.see(frame, camera or Pinhole.from_fov(*frame.pixels.shape[1::-1], 1.2))

    def read(vector):
        follower.select(Box(30, 20, 10, 10))
        for use in (tracker.track, follower.track, follower.track, saliency.read):
            use(vector)

    def steer(target=target, peaks=peaks, pose=pose, head=None):
        gaze = Gaze()
        gaze.poses.add(pose)
        gaze.head = head or gaze.head
        for now in (5.0, 5.1):
            gaze.attend(peaks, now)
            command = gaze.step(target, now).command
            assert abs(command.pan_velocity) <= 2 >= abs(command.tilt_velocity)

    def look(fixation):
        small.look(fixation)
        see(frame)

    found = type(target)(**{**vars(target), "found": True})
    for name, (codec, value, use) in {
        "image": (messages.IMAGE, frame, see),
        "bayer image": (
            messages.IMAGE,
            Frame(HEADER, PIXELS[..., :1].astype(">u2"), "bayer_rggb16"),
            see,
        ),
        "camera_info": (
            messages.CAMERA_INFO,
            CameraInfo(HEADER, CAMERA),
            lambda i: see(frame, i.camera),
        ),
        "imagevector": (messages.IMAGE_VECTOR, vector, read),
        "geometry": (
            messages.GEOMETRY,
            messages.Geometry(HEADER, tiny()),
            lambda g: render(g.layout),
        ),
        "fixation": (messages.FIXATION, Fixation(HEADER, 3, 4, 5, 6), look),
        "target": (messages.TARGET, found, steer),
        "peaks": (messages.PEAKS, peaks, lambda value: steer(peaks=value)),
        "joint state": (messages.POSE, pose, lambda value: steer(found, pose=value)),
        "head state": (
            messages.CONDITION,
            Condition(HEADER),
            lambda value: steer(found, head=value),
        ),
    }.items():
        sound = bytes(types.serialise(codec, value))
        yield name, lambda harm, c=codec, s=sound, use=use: use(types.deserialise(c, harm(s)))
    for kind in ("jpg", "png"):
        sound = cv2.imencode(f".{kind}", PIXELS)[1].tobytes()
        yield (
            f"{kind} image",
            lambda harm, s=sound: see(
                messages.COMPRESSED_IMAGE.read(HEADER, mock.Mock(data=harm(s), format="bgr8"))
            ),
        )
    if not environment.missing_ros():
        from retina_ros.nodes import bus, raw_images

        raw = bus.encode(messages.IMAGE, frame)
        yield (
            "image from DDS",
            lambda harm: see(messages.IMAGE.decode(raw_images.unpack(harm(raw)))),
        )


def tiny():
    whole = Layout.load("4k")
    return Layout(whole.centres[:40], whole.spacings[:40])


def render(layout):
    retina = Retina(layout, Retina.load("4k", "cpu").backend)
    Cortex(retina).render(retina.sample(PIXELS, (9, 9)))


def file_parsers(folder):
    def of_file(sound, use, name="file"):
        def attempt(harm):
            (folder / name).write_bytes(harm(sound))
            use(folder / name)

        return attempt

    def inside_zip(harm):
        with (
            zipfile.ZipFile(io.BytesIO(tiny().to_bytes())) as old,
            zipfile.ZipFile(folder / "r", "w") as new,
        ):
            victim = harm.rng.choice(old.namelist())
            for name in old.namelist():
                new.writestr(name, harm(old.read(name)) if name == victim else old.read(name))
        render(Layout.load(folder / "r"))

    yield "retina file", of_file(tiny().to_bytes(), lambda path: render(Layout.load(path)))
    yield "retina arrays", inside_zip
    cortex = Cortex(Retina.load("50k", "cpu"))
    yield (
        "model",
        of_file(
            (SHIPPED / "tracker.onnx").read_bytes(),
            lambda path: Model(path, "tracker", cortex, "cpu"),
        ),
    )
    axis = Axis((-1, -0.1, 0.1, 1), (1, 0.1, -0.1, -1), 1, 0)
    sound = Calibration(70, 0.1, 0.1, axis, axis, (0, 1), (1, 4)).to_bytes()
    yield "head calibration", of_file(sound, lambda path: Calibration.load(path).pan.share(0.3, 24))
    sound = b"image_width: 64\nimage_height: 48\ncamera_matrix:\n  data: [50, 0, 32, 0, 50, 24, 0, 0, 1]\ndistortion_coefficients:\n  data: [0.1, 0, 0, 0, 0]\n"
    yield (
        "camera calibration",
        of_file(sound, lambda path: Lens(70, str(path)).describe(HEADER, 64, 48, 1)),
    )
    x, y = np.indices((5, 5)).reshape(2, -1) * 3.0
    loc = np.column_stack(
        [x, y, np.hypot(x, y), np.arctan2(y, x), *np.full((3, 25), [[3], [1], [5]])]
    )
    yield (
        "RetinaVision pickle",
        of_file(pickle.dumps(loc, 2), lambda path: render(import_retina(path))),
    )
    sound = b"image,label,x,y,width,height,split\na.png,mug,1,2,30,40,train\nb.png,cup,,,,,test\n"
    yield "label file", of_file(sound, lambda path: list(find_items(path)), "labels.csv")
    bag = BagWriter(folder / "bag")
    for time_ in range(3):
        bag.write("/image_raw", messages.IMAGE, Frame(HEADER, PIXELS[:4, :4]), time_)
    bag.close()

    def play(path):
        list((bag := Bag(path, len)).values(bag.camera_topics()))

    yield "bag", of_file((folder / "bag" / "bag_0.mcap").read_bytes(), play, "b.mcap")
    for kind in ("glasses 2", "glasses 3", "neon"):
        path = recording(folder / kind, kind, np.zeros((1400, 2600, 3), np.uint8))
        files = {
            file: file.read_bytes() for file in sorted(path.rglob("*.*")) if file.suffix != ".mp4"
        }

        def watch(harm, path=path, files=files):
            victim = harm.rng.choice(list(files))
            for file, sound in files.items():
                inside = file.suffix == ".gz" and harm.rng.random() < 0.8
                spoilt = gzip.compress(harm(gzip.decompress(sound))) if inside else harm(sound)
                file.write_bytes(spoilt if file == victim else sound)
            list(glasses.watch(path, len))

        yield kind, watch


def device_parsers(stack):
    """Talk to the simulated cameras, one in three of whose answers is damaged."""
    spoil, reply, handle = [bytes], fake_servers.Handler.reply, fake_servers.ViscaCamera.handle

    def web_reply(self, status, body="", **headers):
        reply(self, status, spoil[0](body.encode()).decode("latin-1"), **headers)

    stack.enter_context(mock.patch.object(fake_servers.Handler, "reply", web_reply))
    stack.enter_context(
        mock.patch.object(
            fake_servers.ViscaCamera,
            "handle",
            lambda *a: [spoil[0](each)[:999] for each in handle(*a)],
        )
    )
    stack.enter_context(mock.patch.multiple(visca, _TIMEOUT=0.02, _STOP_AGAIN=0.01))
    web, udp = (
        stack.enter_context(kind(CheapCamera()))
        for kind in (fake_servers.WebCamera, fake_servers.ViscaCamera)
    )
    for protocol, server in (("onvif", web), ("vapix", web), ("visca", udp)):

        def talk(harm, protocol=protocol, server=server):
            spoil[0] = lambda data: harm(data) if harm.rng.random() < 0.3 else data
            login = Login(fake_servers.USER, fake_servers.PASSWORD)
            with contextlib.closing(open_link(protocol, "127.0.0.1", server.port, login)) as link:
                link.connect()
                report = link.report()
                assert np.isfinite([*(report.position or ()), report.zoom or 0]).all()
                link.stop()
                if protocol == "onvif":
                    link.stream()

        yield f"{protocol} replies", talk


class Harm:
    def __init__(self, *seed):
        self.rng = random.Random(str(seed))

    def __call__(self, data):
        return damage(data, self.rng)


def main(rounds=100, seed=0, *only):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    warnings.simplefilter("ignore")
    results = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        for name, attempt in (
            *message_parsers(),
            *file_parsers(Path(folder)),
            *device_parsers(stack),
        ):
            if only and name not in only:
                continue
            unharmed = mock.Mock(side_effect=lambda data: data, rng=random.Random(0))
            attempt(unharmed)
            row = results[name] = {"accepted": 0, "refused": 0, "failed": 0, "slowest_s": 0}
            for index in range(int(rounds)):
                faulthandler.dump_traceback_later(SECONDS, exit=True)
                started, outcome = time.monotonic(), "accepted"
                try:
                    attempt(Harm(name, int(seed), index))
                except Exception as error:
                    outcome = "refused" if is_clear(error) else "failed"
                    if outcome == "failed" and row["failed"] < 2:
                        print(name, index, traceback.format_exc(-3)[-900:], file=sys.stderr)
                row[outcome] += 1
                row["slowest_s"] = max(row["slowest_s"], round(time.monotonic() - started, 2))
    faulthandler.cancel_dump_traceback_later()
    print(json.dumps(results, indent=1))
    return any(row["failed"] for row in results.values())


def is_clear(error):
    """Whether our own code raised it on purpose, in few enough words to read."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    ours = "retina_ros" in Path(place.filename).parts and place.line.startswith("raise ")
    return isinstance(error, ValueError | OSError) and ours and 0 < len(str(error)) < 1000


if __name__ == "__main__":
    faulthandler.enable()
    sys.exit(main(*sys.argv[1:]))
