"""How true the pyramid and the opponent cells are, on twelve 1080p photographs.

python benchmarks/fidelity.py > benchmarks/results/fidelity.json
"""

import json
import sys
from pathlib import Path

import numpy as np

from retina_ros.benchmark import inputs
from retina_ros.retina import Opponent, Pyramid, Retina
from retina_ros.retina.kernels import Cpu
from retina_ros.retina.pyramid import level_sizes
from retina_ros.retina.tessellation import self_organise
from retina_ros.showing.measures import RINGS, pyramid_errors

sys.path.append(str(Path(__file__).parents[1] / "test"))
from test_responses import exact_cells, rms

AT = (960, 540)
frames, large = inputs.resized(inputs.pictures()[0], (1920, 1080)), Retina.load("50k", "cpu")
finest, *coarser = (
    self_organise(size, fovea=0.2, translations="composite") for size in (4096, *level_sizes(4096))
)
results = {"rings": RINGS}
for name, pyramid in {
    "paper": Pyramid(Retina(finest, Cpu()), coarser),
    "50k": Pyramid(large),
}.items():
    errors = [pyramid_errors(pyramid, frame, AT) for frame in frames]
    results[name] = {
        level: rms([e[level] for e in errors]).round(1).tolist() for level in errors[0]
    }
cells, nodes = Opponent(large), np.random.default_rng(0).choice(len(large), 2000)
errors = [rms(cells.sample(f, AT)[nodes] - exact_cells(large, f, AT, nodes)) for f in frames]
results["opponent"] = {"rms": rms(errors).max().round(2), "worst_picture": np.max(errors).round(2)}
print(json.dumps(results))
