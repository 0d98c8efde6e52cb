"""Reading the user's files: embeddings, templates and scores."""

from .formats import read_embeddings, read_templates
from .matching import matching_rows
from .scores import read_score_list, read_scores

__all__ = ["matching_rows", "read_embeddings", "read_score_list", "read_scores", "read_templates"]
