"""Reading the user's files: embeddings, templates and scores."""

from .formats import read_embeddings, read_templates

__all__ = ["read_embeddings", "read_templates"]
