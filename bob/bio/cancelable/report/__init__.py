"""The answer, the tables, the figures and the page, all drawn from saved results."""

from .folder import write_report
from .plain import answer, text_tables

__all__ = ["answer", "text_tables", "write_report"]
