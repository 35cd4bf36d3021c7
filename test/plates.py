"""A colour-blindness plate. Run this file with a name to write one."""

import sys

import cv2
import numpy as np


def plate(side=900, seed=0):
    """Return red-brown dots in the shape of a 5 among green ones of like brightness, and that shape."""
    rng, shape = np.random.default_rng(seed), np.zeros((side, side), np.uint8)
    cv2.polylines(
        shape,
        [np.int32(np.array([(62, 24), (40, 24), (38, 45)]) * side / 100)],
        False,
        1,
        side // 11,
    )
    cv2.ellipse(
        shape, (side * 48 // 100, side * 59 // 100), (side // 6,) * 2, 0, -125, 145, 1, side // 11
    )
    picture, taken = np.full((side, side, 3), 225, np.uint8), np.zeros((side, side), np.uint8)
    for radius in (side // 70, side // 110, side // 180):
        for x, y in rng.integers(radius, side - radius, (12_000, 2)).tolist():
            if (
                np.hypot(x - side / 2, y - side / 2) < 0.47 * side
                and not taken[y - radius : y + radius, x - radius : x + radius].any()
            ):
                colour = np.array((95, 130, 190) if shape[y, x] else (95, 163, 125)) * rng.uniform(
                    0.8, 1.25
                )
                cv2.circle(picture, (x, y), radius, colour.tolist(), -1, cv2.LINE_AA)
                cv2.circle(taken, (x, y), radius - 1, 1, -1)
    return picture, shape.astype(bool)


if __name__ == "__main__":
    cv2.imwrite(sys.argv[1], plate()[0])
