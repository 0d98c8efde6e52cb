"""The published training recipes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TrainingRecipe:
    """How to train an extractor.

    Attributes
    ----------
    modality
        ``"vein"`` or ``"iris"``, which also fixes the head, the loss and the optimiser.
    backbone
        The name of a convolutional network in timm.
    size
        The side of the network's square input, in pixels.
    start
        The backbone's first weights: ``"imagenet"``, ``"random"``, or the path of a state dict.
    """

    modality: str
    backbone: str
    size: int
    epochs: int
    learning_rate: float
    batch_size: int = 32
    start: str = "imagenet"
    seed: int = 0


RECIPES = {
    "vein": TrainingRecipe("vein", "densenet161", size=228, epochs=120, learning_rate=0.01),
    "iris": TrainingRecipe("iris", "densenet201", size=224, epochs=80, learning_rate=1e-4),
}
