"""Colours for signed responses. Each gives a BGR imagevector, for a cortex or a back-projection."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

RED_GREEN = (40, 40, 215), (50, 160, 30)  # BGR for positive, and for negative
BLUE_YELLOW = (215, 90, 30), (0, 200, 240)

_NEUTRAL = 245
_STEPS = np.linspace(-1, 1, 255)


def diverging(values: Any, poles: tuple[Any, Any], limit: float = 40.0) -> NDArray[np.uint8]:
    """Colour N responses from white at 0 to the two poles at ±`limit` grey levels."""
    stops = zip(poles[1], [_NEUTRAL] * 3, poles[0], strict=True)
    table = np.column_stack([np.interp(_STEPS, (-1, 0, 1), stop) for stop in stops])
    steps = (values * np.float32(127 / limit) + np.float32(127.5)).clip(0, 254).astype(np.uint8)
    return table.astype(np.uint8).take(steps, axis=0)


def by_orientation(energy: Any, limit: float = 25.0) -> NDArray[np.uint8]:
    """Colour N×K Gabor energies: red is horizontal, cyan vertical, and brightness is contrast."""
    doubled = np.arange(energy.shape[1]) * (2 * np.pi / energy.shape[1])
    across, down = (energy @ wave(doubled).astype(np.float32) for wave in (np.cos, np.sin))
    strength, hue = cv2.cartToPolar(across, down, angleInDegrees=True)
    hsv = np.dstack([hue.reshape(1, -1), np.ones((1, len(energy)), "f4"), strength.reshape(1, -1)])
    return cv2.convertScaleAbs(cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR)[0], alpha=255 / limit)  # type: ignore[return-value]


def about_grey(values: Any, gain: float = 3.0) -> NDArray[np.uint8]:
    """Show N×C differences, magnified, about mid grey."""
    return (values * np.float32(gain) + np.float32(128)).clip(0, 255).astype(np.uint8)
