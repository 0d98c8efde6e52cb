"""How stored templates were made: enough to refuse those that differ, and to protect new probes."""

import json
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, Self

import numpy as np

from ..errors import InputError
from ..keys import DERIVATION_VERSION, Key
from ..schemes.base import canonical_json
from ..schemes.catalogue import Variant, installed_scheme
from .cycle import System
from .kinds import tried_rows
from .records import alike

FIELDS = {
    "scheme": "schemes",
    "features": "numbers of features",
    "settings": "parameters",
    "derivation": "versions of the key derivation",
    "key_fingerprint": "keys",
    "centre": "centres",
}
"""What a header must have, beside ``parameters``, and what a difference in each is called."""

_STATE, _WITNESS = "state/", "witness"
_WITNESS_ROWS = 16


@dataclass(frozen=True)
class Provenance:
    """A JSON header, the fitted state, and for a user's scheme a :func:`witness`. No secret."""

    header: dict[str, Any]
    state: dict[str, np.ndarray] = field(default_factory=dict, repr=False)
    witness: np.ndarray | None = field(default=None, repr=False)

    @classmethod
    def of(cls, system: System, variant: Variant) -> Self:
        scheme = system.scheme
        header = {
            "derivation": DERIVATION_VERSION,
            "scheme": scheme.name,
            "parameters": json.loads(json.dumps(variant.parameters, default=_plain)),
            "settings": json.loads(canonical_json(scheme.settings(system.n_features))),
            "features": system.n_features,
            "key_fingerprint": scheme.key.fingerprint,
            "centre": sha256(scheme.mean_).hexdigest()[:16] if scheme.centre else None,
        }
        return cls(header, system.state(), None if variant.built_in else witness(system))

    @classmethod
    def from_arrays(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        """Undo :meth:`arrays`; others are ignored."""
        state = {name[len(_STATE) :]: a for name, a in arrays.items() if name.startswith(_STATE)}
        return cls(header, state, arrays.get(_WITNESS))

    def arrays(self) -> dict[str, np.ndarray]:
        """All but the header, by name."""
        named = {_STATE + name: array for name, array in self.state.items()}
        return named if self.witness is None else named | {_WITNESS: self.witness}

    def variant(self, own: Variant | None = None) -> Variant:
        """The scheme that made the templates. A file never names code to run."""
        name = self.header["scheme"]
        cls = installed_scheme(name) if own is None else own.cls
        if cls is None or cls.name != name:
            raise InputError(
                f"These templates are of the scheme {name!r}; give it with -s FILE.py."
            )
        parameters = self.header["parameters"] | ({} if own is None else own.parameters)
        if unknown := parameters.keys() - set(cls._get_param_names()):
            raise InputError(f"These templates are of a {name} with the parameter {min(unknown)}.")
        return Variant(cls, parameters)

    def system(self, key: Key, own: Variant | None = None) -> System:
        """The system that made the templates, if the key and the code are still the same."""
        variant = self.variant(own)
        system = System.restore(variant.build(key), self.header["features"], self.state)
        self.require_same(self.of(system, variant), fitted=False)
        return system

    def require_same(self, other: Provenance, fitted: bool = True) -> None:
        """Refuse templates whose scores against these would mean nothing."""
        for name, what in FIELDS.items():
            # As text: 1 and 1.0 are equal, and give unrelated keys.
            one, another = (canonical_json(p.header.get(name)) for p in (self, other))
            if one != another:
                raise mismatch(f"different {what}, {one} and {another}")
        states = [{k: v.tobytes() for k, v in p.state.items()} for p in (self, other) if p.state]
        if fitted and len(states) == 2 and states[0] != states[1]:
            raise mismatch("different fitted states; give the probes as embeddings")
        witnesses = [p.witness for p in (self, other) if p.witness is not None]
        if len(witnesses) == 2 and not alike(witnesses[0], witnesses[1], flips=1):
            raise mismatch(f"different versions of the code of {self.header['scheme']}")


def witness(system: System) -> np.ndarray:
    """Records of made-up rows under a public key, which change when the scheme's work does."""
    public, rows = system.anew(Key.from_seed(0)), tried_rows(system.n_features)[0][:_WITNESS_ROWS]
    records = public.enrol(rows, seed=0).values
    if system.info.randomised and not alike(records, public.enrol(rows, seed=0).values):
        return public.query(rows).values  # It has a random source of its own.
    return records


def mismatch(difference: str) -> InputError:
    """The refusal of two things that were made in different ways."""
    return InputError(f"These do not belong together: they were made with {difference}.")


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
