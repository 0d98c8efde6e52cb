"""The life cycle of real users' templates: enrol, verify, search, revoke and renew."""

from .calibration import Calibration
from .gallery import Candidates
from .users import DEFAULT_SCHEME, Decisions, Store

__all__ = ["DEFAULT_SCHEME", "Calibration", "Candidates", "Decisions", "Store"]
