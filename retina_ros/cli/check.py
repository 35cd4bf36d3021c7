"""`retina check`."""

from __future__ import annotations

import argparse
import contextlib
import itertools
import time

from retina_ros.cli import camera_options
from retina_ros.devices import sources

_FRAMES = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the verb."""
    camera_options.add(parser)


def run(arguments: argparse.Namespace) -> None:
    """Sign in, ask for the position and watch the video. Not even a stop is sent."""
    link, open_video = camera_options.open_camera(arguments)
    with contextlib.closing(link):
        print(f"Head:     {link.connect()}")
        asked, report = time.monotonic(), link.report()
        print(f"Answers:  in {1000 * (time.monotonic() - asked):.0f} ms")
    position = (
        "pan {:g}, tilt {:g}, in its own units".format(*report.position) if report.position else ""
    )
    print(f"Position: {position or 'not reported, so it will be reckoned'}")
    print(
        f"Zoom:     {'not reported' if report.zoom is None else f'{report.zoom:.0%} of its range'}"
    )
    if arguments.head == "visca" and not arguments.source:
        print("Video:    not checked; give --source")
        return
    with contextlib.closing(sources.frames(open_video())) as frames:
        seen = [(time.monotonic(), frame.shape) for frame in itertools.islice(frames, _FRAMES)]
    if len(seen) < _FRAMES:
        raise OSError(f"the video ended after {len(seen)} frames")
    (first, _), (last, (height, width, _)) = seen[-21], seen[-1]
    print(f"Video:    {width}×{height} at {20 / (last - first):.0f} Hz")
