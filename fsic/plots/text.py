"""Users' names and levels as labels that fit and stay apart, and the styles of labels."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

SLANTED: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
BARE_LEGEND: dict[str, Any] = {"frameon": False, "handletextpad": 0, "borderpad": 0}


def plain(text: str, most: int = 28) -> str:
    """Text that fits, and that matplotlib will not read as mathematics."""
    return plain_labels([text], most)[0]


def plain_labels(labels: Iterable[str], most: int = 28) -> list[str]:
    """The same for the labels of one axis, which must not come to look alike."""
    return [label.replace("$", r"\$") for label in shortened(labels, most)]


def shortened(labels: Iterable[str], most: int) -> list[str]:
    """Labels cut to about ``most`` characters, keeping the parts that tell them apart."""
    return numbered(_cut([" ".join(label.split()) for label in labels], most))


def numbered(labels: Iterable[str]) -> list[str]:
    """Labels made distinct: a second "age" becomes "age (2)"."""
    labels = list(labels)
    taken, counts, found = set(labels), defaultdict[str, int](int), []
    for label in labels:
        counts[label] += 1
        while counts[label] > 1 and f"{label} ({counts[label]})" in taken:
            counts[label] += 1
        found.append(label if counts[label] == 1 else f"{label} ({counts[label]})")
    return found


def _cut(labels: list[str], most: int) -> list[str]:
    short = [label if len(label) <= most else label[: most - 1] + "…" for label in labels]
    alike = defaultdict(list)
    for j, label in enumerate(short):
        alike[label].append(j)
    for members in alike.values():
        if len({labels[j] for j in members}) == 1:
            continue
        # The start, and then the words that not all of them have, or as many of the last as fit.
        words = [re.findall(r"[^\W_]+|\S", labels[j]) for j in members]
        shared = set.intersection(*map(set, words))
        for j, own in zip(members, words, strict=True):
            rest = " ".join(word for word in own if word not in shared) or labels[j]
            rest = rest[-(most - most // 4 - 1) :]
            short[j] = f"{labels[j][: most - len(rest) - 1]}…{rest}"
    return short
