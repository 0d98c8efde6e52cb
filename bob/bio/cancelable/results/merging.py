"""Joining the results of several runs."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from .entries import DatasetInfo, SchemeInfo, family, identity

if TYPE_CHECKING:
    from . import Results


def add(merged: Results, other: Results) -> None:
    """Add another run's results, under new names where theirs are taken."""
    names = {info.name: _admit(merged, info) for info in other.datasets}
    labels = {info.scheme: _label(merged, info, other) for info in other.schemes}
    for info in other.schemes:
        if (label := labels[info.scheme]) != info.scheme:
            note = f"Renamed to {label}: another run has other code named {info.scheme}."
            _note(merged, names[info.dataset], note)
    _absorb(merged, _renamed(other, names, labels))


def _admit(merged: Results, new: DatasetInfo) -> str:
    """Add a data set unless it is here already, and return the name that it goes by."""
    taken = {info.name: info for info in merged.datasets}
    name, number = new.name, 1
    while name in taken and _contents(taken[name]) != _contents(new):
        number += 1
        name = f"{new.name} ({number})"
    if name not in taken:
        merged.datasets.append(replace(new, name=name, notes=[]))
    if name != new.name:
        _note(merged, name, f"Renamed: another run has other data or pairs named {new.name}.")
    for note in new.notes:
        _note(merged, name, note)
    return name


def _label(merged: Results, new: SchemeInfo, other: Results) -> str:
    """The label that a scheme of another run goes by."""
    own = {info.digest for info in other.schemes if info.scheme == new.scheme}
    name, colon, settings = new.scheme.partition(":")
    label, number = new.scheme, 1
    while True:
        known = {info.digest for info in merged.schemes if info.scheme == label}
        others = number > 1 and any(info.scheme == label for info in other.schemes)
        if known & own or not (known or others):
            return label
        number += 1
        label = f"{name} ({number}){colon}{settings}"


def _note(merged: Results, dataset: str, note: str) -> None:
    notes = next(info.notes for info in merged.datasets if info.name == dataset)
    if note not in notes:
        notes.append(note)


def _renamed(other: Results, names: dict[str, str], labels: dict[str, str]) -> Results:
    def moved(items: list[Any]) -> list[Any]:
        return [
            replace(x, dataset=names[x.dataset], scheme=labels.get(x.scheme, x.scheme))
            for x in items
        ]

    runs = [
        run | {"datasets": [names.get(name, name) for name in run.get("datasets", [])]}
        for run in other.runs
    ]
    schemes = [replace(info, family=family(info.scheme)) for info in moved(other.schemes)]
    return replace(
        other, figures=moved(other.figures), curves=moved(other.curves), schemes=schemes, runs=runs
    )


def _absorb(merged: Results, other: Results) -> None:
    known = {identity(figure): figure for figure in merged.figures}
    disputed = {(f.dataset, f.scheme) for f in other.figures if known.get(identity(f), f) != f}
    for dataset, scheme in sorted(disputed):
        _note(merged, dataset, f"The merged runs differ on {scheme}; the last of them is shown.")

    def joined(old: list[Any], new: list[Any]) -> list[Any]:
        kept = [item for item in old if (item.dataset, item.scheme) not in disputed]
        return list({identity(item): item for item in kept + new}.values())

    merged.figures = joined(merged.figures, other.figures)
    merged.curves = joined(merged.curves, other.curves)
    merged.schemes = joined(merged.schemes, other.schemes)
    merged.runs += [run for run in other.runs if run not in merged.runs]


def _contents(info: DatasetInfo) -> tuple[str, int, int]:
    return info.digest, info.mated, info.non_mated
