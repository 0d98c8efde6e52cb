"""A figure that the data cannot support is reported with its reason."""

from collections.abc import Callable

from ..metrics import Estimate
from ..metrics.estimate import NotAvailable


def or_reason(measure: Callable[[], Estimate]) -> Estimate:
    """What ``measure`` returns, or why it cannot."""
    try:
        return measure()
    except NotAvailable as reason:
        return Estimate(None, note=str(reason))
