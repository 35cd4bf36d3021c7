import json

import cv2
import numpy as np
import pytest
from scenes import retina_command

from retina_ros.evaluating.fixations import _auc
from retina_ros.sim.scenarios import STORIES, tell


def test_the_command_scores_and_plots_with_no_data(tmp_path):
    arguments = ["--trials", 1, "--trackers", "shrunk", "nanotrack", "colour", "--data", "none"]
    result = retina_command("evaluate", "twin", *arguments, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "| twin | shrunk | colour |" in result.stdout
    assert "Leaving out nanotrack" in result.stderr
    scores = json.loads((tmp_path / "evaluation" / "results.json").read_text())["parts"]["twin"]
    assert set(scores) == {"shrunk", "colour"}
    assert cv2.imread(str(tmp_path / "evaluation" / "plots.png")).std() > 10


@pytest.mark.parametrize("name", STORIES)
def test_a_seed_fixes_a_story(name):
    first, again, other = (tell(name, 0, np.random.default_rng(seed)) for seed in (1, 1, 2))
    assert first.actors[0].path(2) == again.actors[0].path(2) != other.actors[0].path(2)
    np.testing.assert_array_equal(*(story.actors[0].figure.draw(1, 40) for story in (first, again)))


def test_auc_agrees_with_comparing_every_pair(rng):
    positives, negatives = rng.integers(2, 9, 30), rng.integers(0, 7, 50)
    expected = np.mean(np.sign(positives[:, None] - negatives)) / 2 + 0.5
    assert _auc(positives, negatives) == pytest.approx(expected)
