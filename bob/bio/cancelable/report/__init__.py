"""Tables, figures and the page, all drawn from saved results."""

from .folder import write_report
from .plain import text_tables

__all__ = ["text_tables", "write_report"]
