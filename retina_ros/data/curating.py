"""Choices over a data set's samples: which to keep, and which split each source goes to."""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

from retina_ros.data.dataset import SPLITS, Entry


def surplus(entries: Sequence[Entry], seed: int) -> list[Entry]:
    """Return the training samples to drop, so that each label has as many as the rarest.

    They are taken from the sources that have most, so that as many sources stay as can.
    """
    training = [entry for entry in entries if entry.split == SPLITS[0]]
    random.Random(seed).shuffle(training)
    ranked: defaultdict[str, list[tuple[int, Entry]]] = defaultdict(list)
    seen: Counter[tuple[str, str]] = Counter()
    for entry in training:
        seen[entry.label, entry.source] += 1
        ranked[entry.label].append((seen[entry.label, entry.source], entry))
    keep = min(map(len, ranked.values()), default=0)
    return [e for each in ranked.values() for _, e in sorted(each, key=lambda p: p[0])[keep:]]


def deal(entries: Sequence[Entry], validation: float, test: float, seed: int) -> dict[str, str]:
    """Return a split for each source, with about these shares of each label's sources held out."""
    if not (validation >= 0 and test >= 0 and validation + test < 1):
        raise ValueError(
            "the shares held out must not be negative, and must leave some to train on"
        )
    labels: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for entry in entries:
        labels[entry.source][entry.label] += 1
    groups = defaultdict(list)
    for source, counts in sorted(labels.items()):
        groups[counts.most_common(1)[0][0]].append(source)
    rng = random.Random(seed)
    splits: dict[str, str] = {}
    for label, sources in sorted(groups.items()):
        held = [max(round(share * len(sources)), share > 0) for share in (validation, test)]
        if sum(held) >= len(sources):
            raise ValueError(
                f"'{label}' has {len(sources)} pictures or recordings, too few to hold {sum(held)} "
                "out: add more, or hold out less"
            )
        rng.shuffle(sources)
        names = [SPLITS[1]] * held[0] + [SPLITS[2]] * held[1] + [SPLITS[0]] * len(sources)
        splits.update(zip(sources, names, strict=False))
    return splits
