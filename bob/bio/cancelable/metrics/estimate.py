"""A figure together with what is needed to read it."""

from collections.abc import Callable
from typing import NamedTuple

from ..errors import InputError


class NotAvailable(InputError):
    """The data cannot support a figure. The message is the reason."""


class Estimate(NamedTuple):
    """A value, its 95% interval, what no leakage would score, and a caveat; None if absent."""

    value: float | None
    low: float | None = None
    high: float | None = None
    floor: float | None = None
    note: str = ""

    def noting(self, *notes: str) -> Estimate:
        """The same estimate with further caveats."""
        return self._replace(note="; ".join(filter(None, [self.note, *notes])))


def unseen_rate(trials: int) -> float:
    """A 95% bound on the rate of what never occurred, which resampling cannot see."""
    return 1 - 0.05 ** (1 / trials)


def or_reason(measure: Callable[[], Estimate]) -> Estimate:
    """What ``measure`` returns, or why it cannot."""
    try:
        return measure()
    except NotAvailable as reason:
        return Estimate(None, note=str(reason))
