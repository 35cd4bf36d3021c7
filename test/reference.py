"""The retina's definitions, written slowly and plainly in float64."""

import math

import numpy as np


def window(retina, node):
    """Return a node's pixel columns and rows, from the fixation, and its weights."""
    (cx, cy), sigma, width = retina.centres[node], retina.sigmas[node], int(retina.widths[node])
    xs = math.floor(cx - width / 2 + 1) + np.arange(width)
    ys = math.floor(cy - width / 2 + 1) + np.arange(width)
    weights = np.exp(-((xs - cx) ** 2 + (ys[:, None] - cy) ** 2) / (2 * sigma**2))
    return xs, ys, weights / weights.sum()


def sample(retina, frame, fixation, nodes=None):
    frame = np.atleast_3d(frame)
    nodes = range(len(retina)) if nodes is None else nodes
    vector = np.zeros((len(nodes), frame.shape[2]))
    for value, node in zip(vector, nodes, strict=True):
        xs, ys, weights = window(retina, node)
        xs, ys = xs + fixation[0], ys + fixation[1]
        columns, rows = (xs >= 0) & (xs < frame.shape[1]), (ys >= 0) & (ys < frame.shape[0])
        if (weights := weights[rows][:, columns]).size:
            pixels = frame[ys[rows][:, None], xs[columns]]
            value[:] = (pixels * weights[..., None]).sum(axis=(0, 1)) / weights.sum()
    return vector


def backproject(retina, vector):
    """Return the image, before rounding, and the heat map."""
    sums = np.zeros((retina.size, retina.size, vector.shape[1]))
    heat = np.zeros((retina.size, retina.size))
    for node, value in enumerate(vector):
        xs, ys, weights = window(retina, node)
        place = ys[:, None] + retina.size // 2, xs + retina.size // 2
        sums[place] += weights[..., None] * value
        heat[place] += weights
    return sums / np.maximum(heat, 1e-300)[..., None], heat
