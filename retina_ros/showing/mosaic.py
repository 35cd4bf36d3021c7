"""The 2003 paper's plots of a tessellation."""

from __future__ import annotations

import io

import cv2
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.typing import NDArray

from retina_ros.retina import Layout, neighbours

_BINS = 50
_CLOSE_UP = 400  # nodes


def plot(layout: Layout) -> NDArray[np.uint8]:
    """Draw the nodes, the graph of the fovea, and density and regularity by eccentricity."""
    points, graph = layout.centres / layout.radius, neighbours(layout).tocoo()
    radii, degrees = np.hypot(*points.T), np.bincount(graph.row, minlength=len(points))
    figure = Figure((16, 4), layout="constrained")
    whole, close, density, spread = figure.subplots(1, 4)
    whole.scatter(*points.T, s=6000 / len(points), c="black", linewidths=0)
    whole.set(title=f"{len(points):,} nodes", aspect=1, xlim=(-1, 1), ylim=(1, -1))

    reach = np.sort(radii)[:_CLOSE_UP][-1]
    near = (radii[graph.row] < 1.5 * reach) & (graph.row < graph.col)
    edges = np.stack([points[graph.row[near]], points[graph.col[near]]], axis=1)
    close.add_collection(LineCollection(list(edges), colors="grey", linewidths=0.5))
    close.scatter(*points[(degrees != 6) & (radii < 1.5 * reach)].T, s=9, c="crimson", zorder=2)
    title = f"{np.mean(degrees == 6):.1%} have six neighbours; red ones do not"
    close.set(title=title, aspect=1, xlim=(-reach, reach), ylim=(reach, -reach))

    bounds = np.linspace(0, 1, _BINS + 1)
    ring = np.minimum(radii * _BINS, _BINS - 1).astype(int)
    counts, middles = np.bincount(ring, minlength=_BINS), (bounds[1:] + bounds[:-1]) / 2
    density.plot(middles, counts / np.diff(np.pi * bounds**2))
    density.set(title="Density", xlabel="eccentricity", ylabel="nodes to a square radius")
    lengths = np.hypot(*(points[graph.row] - points[graph.col]).T)
    mean, square = (
        np.bincount(graph.row, lengths**k, len(points)) / degrees.clip(1) for k in (1, 2)
    )
    deviations = np.sqrt(np.maximum(square - mean**2, 0)) / np.maximum(mean, 1e-9)
    spread.plot(
        middles[counts > 0], np.bincount(ring, deviations, _BINS)[counts > 0] / counts[counts > 0]
    )
    spread.set(
        title="Irregularity", xlabel="eccentricity", ylabel="neighbour distance: s.d. / mean"
    )
    for axes in (density, spread):
        axes.set_ylim(bottom=0)
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=100)
    return cv2.imdecode(np.frombuffer(buffer.getvalue(), np.uint8), cv2.IMREAD_COLOR)  # type: ignore[return-value]
