"""The simulator, with the vices of a cheap pan-tilt camera. fake_servers.py puts it on the wire."""

import math
import threading
import time
from dataclasses import dataclass

import cv2

from retina_ros.devices.motors import Motors, SimulatedHead
from retina_ros.devices.poses import PoseHistory
from retina_ros.retina.records import Pinhole
from retina_ros.sim.world import Truth, World


@dataclass
class CheapCamera:
    scene: object = None
    signs: tuple = (1, 1)
    top_speed: float = 1.5
    curve: float = 1.0
    dead_band: float = 0.0
    command_delay: float = 0.06
    video_delay: float = 0.1
    reports: bool = True
    upside_down: bool = False
    heading: float = 0.0  # what it reports as its pan at the start
    start_tilt: float = 0.0
    zoom: float = 0.0
    ball_pace: float = 0.5  # of the demo's
    clock: object = time.monotonic

    def __post_init__(self):
        self._head = SimulatedHead(Motors(9, 10, math.inf, 1.4, self.command_delay))
        self._head._axes[1].angle = self.start_tilt
        self._lock, self._poses, self._worlds = threading.Lock(), PoseHistory(), {}
        self.moves, self.errors, self.began = [], [], None

    def speed(self, share):
        """Return rad/s at a share of top speed."""
        useful = max(abs(share) - self.dead_band, 0) / (1 - self.dead_band)
        return math.copysign(self.top_speed * (0.02 + 0.98 * useful**self.curve), share) * (
            useful > 0
        )

    def move(self, right, up):
        with self._lock:
            self.moves.append((now := self.clock(), right, up))
            self._head.drive(
                -self.signs[0] * self.speed(right), -self.signs[1] * self.speed(up), now
            )

    @property
    def moving(self):
        return bool(self.moves) and any(self.moves[-1][1:])

    @property
    def magnification(self):
        return 4**self.zoom

    def pose(self):
        with self._lock:
            self._poses.add(pose := self._head.pose(self.clock()))
            return pose

    def position(self):
        """Return radians right and up."""
        pose = self.pose()
        return (
            (math.remainder(self.heading - pose.pan, math.tau), -pose.tilt)
            if self.reports
            else None
        )

    def truth(self):
        """Return the view that is reaching the viewer now. The ball waits for the first move."""
        self.pose()
        shown = self._poses.at(self.clock() - self.video_delay)
        if self.began is None and self.moving:
            self.began = self.clock()
        seconds = max(shown.header.time - self.began, 0) * self.ball_pace if self.began else 0.1
        truth = Truth(shown.header, seconds + 0.1 * bool(self.began) * bool(self.ball_pace), shown)
        self.errors.append(math.degrees(truth.error))
        return truth

    def frame(self, size=(640, 400)):
        if (zoom := self.magnification) not in self._worlds:
            camera = Pinhole.from_fov(*size, math.radians(70)).zoomed(zoom)
            self._worlds = {zoom: World(self.scene, camera)}
        truth = self.truth()
        frame = self._worlds[zoom].render(truth.seconds, truth.pose)
        frame = cv2.flip(frame, -1) if self.upside_down else frame
        cv2.putText(frame, f"2027-01-02 {self.clock() % 60:05.2f}", (8, 22), 0, 0.6, (255,) * 3, 2)
        return frame
