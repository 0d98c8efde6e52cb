"""The life cycle of real users' templates: enrol, verify, search, revoke and renew."""

from .calibration import Calibration
from .creation import DEFAULT_SCHEME
from .gallery import Candidates
from .screening import Refused
from .users import Decisions, Store

__all__ = ["DEFAULT_SCHEME", "Calibration", "Candidates", "Decisions", "Refused", "Store"]
