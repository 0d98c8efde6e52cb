"""Running any Bob extractor on samples, with a cache."""

from .cache import EmbeddingCache
from .embedding import Failure, embed

__all__ = ["EmbeddingCache", "Failure", "embed"]
