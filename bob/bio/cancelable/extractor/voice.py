"""ECAPA-TDNN, through bob.bio.spear."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from .base import Network

_PUBLISHED = "speechbrain/spkrec-ecapa-voxceleb"


class EcapaTdnn(Network):
    """SpeechBrain's ECAPA-TDNN on 16 kHz audio, as ``bob.bio.spear`` runs it: 192 features.

    Parameters
    ----------
    weights
        A folder with the files of ``speechbrain/spkrec-ecapa-voxceleb``. Its ``hyperparams.yaml``
        runs as code, like a Bob config file. With none here or in ``bob config``, the model is
        downloaded from Hugging Face.
    """

    modality = "voice"
    has_published_weights = True

    def check(self) -> None:
        super().check()
        if self.weights is not None and not (self.weights / "hyperparams.yaml").is_file():
            raise InputError(f"{self.weights} must be a folder with the files of {_PUBLISHED}.")

    @classmethod
    def _load(cls, weights: Path | None) -> Callable[[Sequence[np.ndarray]], np.ndarray]:
        from bob.bio.spear.extractor import SpeechbrainEmbeddings

        encoder = _encoder(str(weights or _PUBLISHED))

        class Preloaded(SpeechbrainEmbeddings):
            def load_model(self) -> None:
                self.model = encoder

        spear = Preloaded()
        return lambda tracks: spear.transform(tracks)[:, 0]


def _encoder(source: str) -> Any:
    from speechbrain.inference import EncoderClassifier

    # The published hyperparams.yaml points to the hub even when it is read from a folder.
    encoder = EncoderClassifier.from_hparams(
        source,
        overrides={"pretrained_path": source},
        overrides_must_match=False,
        run_opts={"device": "cpu"},  # bob.bio.spear cannot take a result from a GPU
    )
    # Unless the file lists it as a module, this layer goes on learning from each recording.
    encoder.hparams.mean_var_norm_emb.eval()
    return encoder
