"""Closed-set and open-set identification, with each probe under the key of the entry it meets."""

import numpy as np
from dask.delayed import Delayed

from ...embeddings import Embeddings
from ...metrics.estimate import NotAvailable
from ...metrics.identification import FPIRS
from ...scoring.gallery import Gallery, Lookup, LookupResult
from ...system import System
from ...system.graph import Protected
from ..job import Outcome, not_applicable
from ..planner import Plan, guarded
from .error_rates import ACCEPTED
from .linkability import NO_SCORES

MAX_KEYED_PAIRS = 5 * 10**8
"""Entries times probes, where each of these pairs needs a template of its own."""

_OPEN_SET = [f"fnir_at_fpir_{rate}" for rate in FPIRS]
_PAIRS_PER_SHARE = 2**28
_MOST_PROBES = 8192
_FEWEST_PROBES = 256


def graph(plan: Plan) -> Delayed | None:
    if not plan.options.identification:
        return None
    keyed = plan.scheme is not None and plan.job.scenario.key_for != "everyone"
    try:
        gallery = Gallery(plan.design.protocol)
        if keyed and len(gallery.entries) * len(gallery.probes) > MAX_KEYED_PAIRS:
            raise NotAvailable(
                f"{len(gallery.probes):,} probes under each of {len(gallery.entries):,} keys is "
                f"over the limit of {MAX_KEYED_PAIRS:,} templates; see the stolen scenario"
            )
    except NotAvailable as reason:
        return guarded(not_applicable, str(reason), "rank_1", *_OPEN_SET)()
    if len(plan.splits) == 1:
        searches = [(plan.protected[0], gallery.search())]
    else:
        searches = [
            (plan.protect(plan.fitted(training), np.sort(search.entries)), search)
            for training, search in gallery.splits(plan.job.seed)
            if len(search.probes)
        ]
    # A share draws every entry's key again, which only many probes repay.
    size = _MOST_PROBES if keyed else _PAIRS_PER_SHARE // plan.pair_cost // len(gallery.entries)
    found = [
        guarded(_search, share)(protected, plan.planner.data)
        for protected, search in searches
        for share in search.shares(int(np.clip(size, _FEWEST_PROBES, _MOST_PROBES)))
    ]
    return guarded(_identification, gallery, plan.note)(plan.systems[0], *found)


def _search(search: Lookup, protected: Protected, data: Embeddings) -> LookupResult:
    entries, X = protected.references[search.entries], data.vectors[search.probes]
    return search.run(protected.system.anew().claimed_sides(entries, X))


def _identification(gallery: Gallery, note: str, system: System, *found: LookupResult) -> Outcome:
    searches, decides = gallery.searches(found), system.info.decides
    estimates = {"rank_1": searches.rank_1()}
    estimates |= searches.at_threshold(ACCEPTED) if decides else searches.at_targets()
    outcome = Outcome({metric: estimate.noting(note) for metric, estimate in estimates.items()})
    ranks, rates = searches.cmc(len(gallery.entries))
    outcome.curves["cmc"] = {"rank": ranks.tolist(), "rate": rates.tolist()}
    if decides:
        return outcome | not_applicable(f"{NO_SCORES}; see fpir and fnir", *_OPEN_SET)
    fpir, fnir = searches.open_set()
    outcome.curves["open_set"] = {"fpir": fpir.tolist(), "fnir": fnir.tolist()}
    return outcome
