"""Files as release 0.1.0 wrote them. They are never rewritten, and every release must open them."""

import shutil
from pathlib import Path

import numpy as np

from retina_ros.data.bag import Bag
from retina_ros.data.views import Views
from retina_ros.devices.calibration import Calibration
from retina_ros.retina import Layout

FOLDER = Path(__file__).with_name("released")
RETINA_ID = "8f6ab4058f371d9d"
RED, BLUE = (20, 60, 200), (200, 60, 20)


def test_a_retina_and_a_calibration():
    assert Layout.load(FOLDER / "retina.npz").id == RETINA_ID
    known = Calibration.load(FOLDER / "calibration.yaml")
    assert (known.fov_deg, known.video_delay, known.pan.rate(1)) == (62, 0.11, -1.5)


def test_a_bag():
    (vector,) = (bag := Bag(FOLDER / "bag", print)).vectors()
    assert bag.layout(vector.retina_id).id == RETINA_ID
    assert (vector.samples == RED).all()


def test_a_data_set(tmp_path):
    for view in ("cortical", "crop"):
        views = Views(shutil.copy(FOLDER / "things.set", tmp_path), view)
        for image, label in (views[0], views[1]):
            middle = image[len(image) // 2, image.shape[1] // 2]
            np.testing.assert_allclose(
                middle, {"mug": RED, "cup": BLUE}[views.labels[label]], atol=15
            )
