"""Each scheme's difference from the baseline and from the best, on the same resamples."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..metrics import difference
from ..results import BASELINE, CONTROLS, Figure
from ..scenarios import SCENARIOS
from .job import Job, Outcome

type Runs = list[tuple[Job, Outcome]]

_RANKED = ("eer", "fnmr_at_fmr_")
_GAPS = ("fmr_gap", "fnmr_gap")


def differences(dataset: str, schemes: dict[str, Runs]) -> Iterator[Figure]:
    """The paired figures of one data set, from the runs of each of its schemes."""
    baseline = schemes[BASELINE][0][1]
    metrics = [name for name in baseline.estimates if name.startswith(_RANKED) or name in _GAPS]
    for scenario in SCENARIOS.values():
        rivals = {
            label: [(job, o) for job, o in runs if job.scenario == scenario and not job.attack]
            for label, runs in schemes.items()
            if label not in (BASELINE, *CONTROLS)
        }
        shown = {label: [o for job, o in runs if not job.spare] for label, runs in rivals.items()}
        every = {label: [outcome for _, outcome in runs] for label, runs in rivals.items()}
        for metric in metrics:
            means = {label: _mean(metric, outcomes) for label, outcomes in shown.items()}
            known = {label: mean for label, mean in means.items() if mean is not None}
            best = min(known, key=known.__getitem__, default="")
            for label in known:
                figure = partial(Figure, dataset, label, scenario.name)
                minus = partial(difference, metric, every[label], averaged=len(shown[label]))
                yield figure(f"{metric}_minus_baseline", *minus([baseline]))
                if metric not in _GAPS:
                    behind = minus(every[best]).noting(f"the best is {best}")
                    yield figure(f"{metric}_minus_best", *behind)


def _mean(metric: str, outcomes: list[Outcome]) -> float | None:
    values = [o.estimates[metric].value if metric in o.estimates else None for o in outcomes]
    return None if not values or None in values else float(np.mean(np.array(values)))
