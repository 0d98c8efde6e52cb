"""Bob database interfaces: stored embeddings, and the paper's four data sets."""

from .base import PairedDatabase
from .stored import EmbeddingDatabase

__all__ = ["EmbeddingDatabase", "PairedDatabase"]
