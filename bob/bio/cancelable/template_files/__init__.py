"""Files of protected templates, and scoring them."""

from .comparison import with_embeddings, with_templates
from .stored import TEMPLATES, TemplateFile

__all__ = ["TEMPLATES", "TemplateFile", "with_embeddings", "with_templates"]
