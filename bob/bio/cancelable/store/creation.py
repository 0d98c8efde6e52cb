"""The settings of a new store, and the keys that follow from them."""

import secrets
from dataclasses import asdict
from typing import Any

import numpy as np

from ..embeddings import Embeddings
from ..errors import InputError
from ..keys import Key
from ..schemes import CONTROLS
from ..schemes.catalogue import Variant
from ..system.provenance import Provenance
from ..testing import check_settings, check_system
from .calibration import calibrate
from .names import AS_TEXT
from .packing import bits_for

DEFAULT_SCHEME = "biohash:length=2048:centre=true"
"""Centred, or embeddings with a common mean would all lie near one probe that anyone can make."""

TRIED_KEYS = 8
"""The promise holds on the mean over subjects' keys, which differ much in some schemes."""


def new_settings(
    variant: Variant, key: Key, background: Embeddings, fmr: float, keys: str
) -> tuple[Variant, dict[str, Any], dict[str, np.ndarray]]:
    """The scheme as it was calibrated, and the store's header and arrays."""
    if keys not in ("subject", "shared"):
        raise InputError(f"keys must be 'subject' or 'shared', not {keys!r}.")
    if variant.cls in CONTROLS:
        raise InputError(f"{variant.label} is a control of the benchmark, and protects nobody.")
    salt, *nonces = (secrets.token_bytes(16) for _ in range(1 + TRIED_KEYS))
    tried = [derived(key, salt, nonce) for nonce in ([b""] if keys == "shared" else nonces)]
    variant, system, calibration = calibrate(variant, tried, background, fmr)
    if not variant.built_in:
        check_system(system, background.vectors)
        check_settings(system)
    provenance = Provenance.of(system.anew(key), variant)
    some = system.enrol(background.vectors[:256]).values
    header = provenance.header | {
        "keys": keys,
        "salt": salt.hex(),
        "bits": bits_for(some),
        "calibration": asdict(calibration),
        "names": AS_TEXT,
        "model": background.made_by,
        "background": background_digest(background, key),
    }
    return variant, header, provenance.arrays() | {"like": some[:0]}


def background_digest(background: Embeddings, key: Key) -> str:
    """Under the key, so that the file alone does not tell whose embeddings set its threshold."""
    return key.derive(b"background\0" + background.by_subject().digest().encode()).hex()


def derived(key: Key, salt: bytes, nonce: bytes) -> Key:
    """A subject's key, or the shared one for an empty nonce. It says nothing of any other."""
    return Key(key.derive(b"store\0" + salt + nonce))
