"""Repeats the 2019 paper's comparison of views, on the Grocery Store Dataset.

    python benchmarks/grocery.py DATASET WORK [--views VIEW...]

DATASET is the `dataset` folder of marcusklasson/GroceryStoreDataset (Marcus Klasson, Cheng Zhang
and Hedvig Kjellström, MIT licence). WORK keeps the data set and the models, so a run resumes.
Results are written once all four views are trained.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from retina_ros.data.dataset import DataSet
from retina_ros.data.listing import find_items
from retina_ros.data.sampling import Sampler
from retina_ros.data.views import VIEWS, Views
from retina_ros.devices import photos
from retina_ros.vision.model import Model

CLASSES, FIXATIONS, SEEDS = 9, 5, (0, 1, 2)
CHANGES = [(0, 1), (30, 1), (60, 1), (90, 1), (180, 1), (0, 0.5), (0, 0.7), (0, 1.4), (0, 2)]
EVERY = 5  # of the test pictures are turned and scaled
RESULTS = Path(__file__).with_name("results") / "grocery.json"


def retina(*arguments):
    """Run the command, on one thread."""
    command = [sys.executable, "-m", "retina_ros.cli", *map(str, arguments)]
    subprocess.run(command, check=True, env={**os.environ, "OMP_NUM_THREADS": "1"})


def write_labels(dataset, table):
    """List the official splits of the coarse classes with the most training pictures."""
    classes = list(csv.reader((dataset / "classes.csv").read_text("utf-8").splitlines()))[1:]
    names = {row[3]: row[2] for row in classes}
    rows = [
        (dataset.absolute() / path, names[coarse.strip()], split)
        for split in ("train", "val", "test")
        for path, _, coarse in csv.reader((dataset / f"{split}.txt").read_text().splitlines())
    ]
    largest = dict(Counter(row[1] for row in rows if row[2] == "train").most_common(CLASSES))
    with table.open("w", newline="") as file:
        csv.writer(file).writerows(
            [("image", "label", "split"), *(r for r in rows if r[1] in largest)]
        )


def changed(work, models, labels):
    """Return each view's pooled accuracy as test pictures are turned and scaled."""
    items = [item for item in find_items(work / "labels.csv") if item.split == "test"][::EVERY]
    cortex, results = models["cortical"].cortex, {}
    with DataSet(work / "grocery.set") as data:
        sampler = Sampler(data, FIXATIONS, print)
    for degrees, zoom in CHANGES:
        hits = Counter()
        for item in items:
            picture = photos.read(item.path)
            size = picture.shape[1::-1]
            matrix = cv2.getRotationMatrix2D((np.array(size) - 1) / 2, degrees, zoom)
            picture = cv2.warpAffine(picture, matrix, size, borderMode=cv2.BORDER_REFLECT)
            logs = dict.fromkeys(VIEWS, 0)
            for vector, frame in sampler.explore(picture):
                seen = cortex.render(vector.samples), cortex.retina.backproject(vector.samples)
                for view, image in zip(
                    VIEWS, (*seen, *sampler.frame_views(vector, frame)), strict=True
                ):
                    logs[view] += infer(models[view], view, image)
            hits.update(view for view in VIEWS if labels[logs[view].argmax()] == item.label)
        results[f"{degrees} degrees, {zoom}x"] = {v: round(hits[v] / len(items), 3) for v in VIEWS}
    return {"pictures": len(items), **results}


def infer(model, view, image):
    """Return one picture's log probabilities."""
    return model.infer({"cortex" if view == "cortical" else "image": image[None]})[0]


def summarise(work, view, model):
    """Return a view's figures, with a value for each seed."""
    reports = [json.loads((work / f"{view}{seed}.report.json").read_text()) for seed in SEEDS]
    views, times = Views(work / "grocery.set", view, "test"), []
    for index in range(500):
        image, started = views[index][0], time.perf_counter()
        infer(model, view, image)
        times.append(time.perf_counter() - started)
    return {
        **{
            key: [round(r[key], 4) for r in reports]
            for key in ("f1", "pooled_f1", "training_seconds")
        },
        "epochs": [len(report["epochs"]) for report in reports],
        "input": reports[0]["input"],
        "inference_ms": round(1000 * float(np.median(times)), 2),
    }


def main():
    """Build the data set, train, and write the results."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--views", nargs="*", choices=VIEWS, default=VIEWS)
    arguments = parser.parse_args()
    (work := arguments.work).mkdir(exist_ok=True)
    if not (data := work / "grocery.set").exists():
        write_labels(arguments.dataset, table := work / "labels.csv")
        retina(
            "dataset", "add", work / "part.set", table, "--retina", "4k", "--fixations", FIXATIONS
        )
        (work / "part.set").rename(data)
    for seed in SEEDS:
        for view in arguments.views:
            if not (model := work / f"{view}{seed}.onnx").with_suffix(".report.json").exists():
                retina("train", "classifier", data, "--view", view, "--seed", seed, "--out", model)
    if all((work / f"{view}{seed}.report.json").exists() for view in VIEWS for seed in SEEDS):
        cv2.setNumThreads(1)
        models = {
            view: Model(work / f"{view}0.onnx", "classifier", backend="cpu") for view in VIEWS
        }
        results = {view: summarise(work, view, model) for view, model in models.items()}
        results["changed"] = changed(work, models, Views(data).labels)
        RESULTS.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
