"""The benchmark: every scheme, scenario and criterion on labelled embeddings."""

from .options import Options
from .run import run_benchmark

__all__ = ["Options", "run_benchmark"]
