"""The benchmark: every scheme, scenario and criterion on labelled embeddings."""

from .job import Options
from .run import run_benchmark

__all__ = ["Options", "run_benchmark"]
