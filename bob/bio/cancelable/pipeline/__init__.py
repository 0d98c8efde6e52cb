"""Template protection inside `bob bio pipeline simple`."""

from .simple import ProtectedPipeline, protect_pipeline
from .steps import Protector, TemplateComparison
from .words import named

__all__ = ["ProtectedPipeline", "Protector", "TemplateComparison", "named", "protect_pipeline"]
