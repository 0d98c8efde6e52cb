"""The training loop, which can stop after any epoch and go on as if it had not."""

import math
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from ..errors import InputError
from . import weights
from .networks import EMBEDDERS, Embedder
from .recipes import TrainingRecipe
from .training_set import TrainingSet


def train(
    recipe: TrainingRecipe, data: TrainingSet, output: Path, say: Callable[[str], Any] = print
) -> None:
    """Train, and write the weights of the epoch with the least validation loss.

    Until then, ``OUTPUT.checkpoint`` holds the state after the last whole epoch.
    """
    checkpoint = output.with_name(f"{output.name}.checkpoint")
    run = _Run(recipe, data, fresh=not checkpoint.exists())
    if checkpoint.exists():
        run.restore(checkpoint)
        say(f"Resuming after epoch {len(run.losses)}.")
    while len(run.losses) < recipe.epochs:
        training, validation = run.epoch()
        run.save(checkpoint)
        say(
            f"Epoch {len(run.losses)} of {recipe.epochs} on {weights.DEVICE}: "
            f"training loss {training:.4f}, validation loss {validation:.4f}"
        )
    best_epoch = int(np.argmin(run.losses)) + 1
    notes = {**asdict(recipe), "best_epoch": best_epoch, "validation_losses": run.losses}
    weights.write(output, run.best, notes)
    checkpoint.unlink()
    say(f"Wrote the weights of epoch {best_epoch} to {output}")


def first_embedder(recipe: TrainingRecipe) -> Embedder:
    """The network as it is before training."""
    _seed(recipe, epoch=0)
    try:
        embedder = EMBEDDERS[recipe.modality](
            recipe.backbone, recipe.size, imagenet=recipe.start == "imagenet"
        )
    except (OSError, RuntimeError) as error:
        raise InputError(
            f"Cannot download ImageNet weights for {recipe.backbone} from Hugging Face. Fetch "
            "timm's model.safetensors for it on another machine, and give it to --start."
        ) from error
    if recipe.start not in ("imagenet", "random"):
        tensors = weights.read_foreign(Path(recipe.start))
        own = {name: tensors[name] for name in embedder.backbone.state_dict().keys() & tensors}
        weights.fill(embedder.backbone, own, f"{recipe.start} does not hold a {recipe.backbone}")
    return embedder


def _seed(recipe: TrainingRecipe, epoch: int) -> None:
    """Each epoch has a stream of its own, so a checkpoint needs no generator's state."""
    torch.manual_seed(int(np.random.SeedSequence([recipe.seed, epoch]).generate_state(1)[0]))
    torch.backends.cudnn.deterministic = True


class _Run:
    def __init__(self, recipe: TrainingRecipe, data: TrainingSet, fresh: bool) -> None:
        self.recipe, self.data = recipe, data
        kind = EMBEDDERS[recipe.modality]
        self.embedder = first_embedder(recipe) if fresh else kind(recipe.backbone, recipe.size)
        self.classifier = self.embedder.classifier(data.classes)
        self.model = nn.ModuleList([self.embedder, self.classifier]).to(weights.DEVICE)
        self.optimiser, self.scheduler = self.embedder.optimiser(
            self.model.parameters(), recipe.learning_rate
        )
        self.losses: list[float] = []
        self.best: weights.Tensors = {}
        # What a resumed run must share with the stopped one. It may be longer or shorter.
        self.identity = {**asdict(recipe), "epochs": None, "images": data.digest()}

    def epoch(self) -> tuple[float, float]:
        """Train once on every image; give the mean training and validation losses."""
        _seed(self.recipe, len(self.losses) + 1)
        order = self.data.training[torch.randperm(len(self.data.training)).numpy()]
        training = self._pass(order, learn=True)
        validation = self._pass(self.data.validation, learn=False)
        if not math.isfinite(training + validation):
            raise InputError("The loss is no longer finite. Lower --learning-rate.")
        if validation < min(self.losses, default=math.inf):
            self.best = {n: t.to("cpu", copy=True) for n, t in self.embedder.state_dict().items()}
        self.losses.append(validation)
        if self.scheduler:
            self.scheduler.step(validation)
        return training, validation

    def _pass(self, rows: np.ndarray, learn: bool) -> float:
        self.model.train(learn)
        size, total = self.recipe.batch_size, 0.0
        # A lone last row joins the batch before it, since batch normalisation needs two.
        for batch in tqdm(
            np.split(rows, range(size, len(rows) - 1, size)), leave=False, disable=None
        ):
            labels = torch.from_numpy(self.data.labels[batch]).to(weights.DEVICE)
            inputs = self.embedder.inputs(self.data.images[row] for row in batch)
            with torch.set_grad_enabled(learn):
                logits = self.classifier(self.embedder(inputs), labels)
                loss = nn.functional.cross_entropy(logits, labels)
            if learn:
                self.optimiser.zero_grad()
                loss.backward()
                self.optimiser.step()
            total += loss.item() * len(batch)
        return total / len(rows)

    def save(self, path: Path) -> None:
        optimiser = self.optimiser.state_dict()
        pieces = {"model": self.model.state_dict(), "best": self.best, **optimiser["state"]}
        tensors = {f"{piece}/{name}": t for piece, own in pieces.items() for name, t in own.items()}
        notes = {
            "identity": self.identity,
            "losses": self.losses,
            "groups": optimiser["param_groups"],
            "scheduler": self.scheduler and self.scheduler.state_dict(),
        }
        weights.write(path, tensors, notes)

    def restore(self, path: Path) -> None:
        tensors, notes = weights.read(path)
        if changed := [
            k for k, v in self.identity.items() if notes.get("identity", {}).get(k) != v
        ]:
            raise InputError(
                f"{path} is from a run that differs in: {', '.join(changed)}. "
                "Repeat that run's options, or delete the file to start again."
            )
        pieces: dict[str, weights.Tensors] = {}
        for full_name, tensor in tensors.items():
            piece, _, name = full_name.partition("/")
            pieces.setdefault(piece, {})[name] = tensor
        weights.fill(self.model, pieces.pop("model"), f"{path} is from another network")
        self.best, self.losses = pieces.pop("best"), notes["losses"]
        state = {int(parameter): own for parameter, own in pieces.items()}
        self.optimiser.load_state_dict({"state": state, "param_groups": notes["groups"]})
        if self.scheduler:
            self.scheduler.load_state_dict(notes["scheduler"])
