"""What kind of scheme it is, how large its records are, and how long one takes."""

from dask.delayed import Delayed

from ...system.graph import Protected
from ...system.records import bits_of
from ..job import Outcome
from ..planner import Plan, guarded


def graph(plan: Plan) -> Delayed:
    return guarded(_size)(plan.protected[0])


def _size(protected: Protected) -> Outcome:
    facts, bits = protected.system.info.facts(), bits_of(protected.references.values)
    return Outcome(facts=facts, template_bits=bits, seconds=protected.seconds)
