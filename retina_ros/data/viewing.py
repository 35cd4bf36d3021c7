"""Passes footage through the eye."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from retina_ros.data.footage import Shot
from retina_ros.gaze.gaze import Decision, Gaze
from retina_ros.retina.eye import Eye
from retina_ros.retina.records import Fixation, Header, ImageVector
from retina_ros.vision.saliency import Saliency


def view(
    shots: Iterable[Shot], eye: Eye, saliency: Saliency | None = None
) -> Iterator[tuple[Shot, ImageVector, Decision | None]]:
    """Look where a wearer did, or else explore by `saliency`, or else keep to the centre."""
    gaze, worn = Gaze(), False
    for shot in shots:
        if shot.gaze:
            worn = True
            eye.look(Fixation(Header(), *shot.gaze))
        vector, decision = eye.see(shot.frame, shot.camera), None
        if saliency and not worn:
            decision = gaze.attend(saliency.read(vector).peaks(), vector.header.time)
            assert decision
            eye.look(decision.fixation)
        yield shot, vector, decision
