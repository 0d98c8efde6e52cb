"""Template protection inside `bob bio pipeline simple`."""

from .simple import ProtectedPipeline, protect_pipeline
from .steps import Protector, TemplateComparison

__all__ = ["ProtectedPipeline", "Protector", "TemplateComparison", "protect_pipeline"]
