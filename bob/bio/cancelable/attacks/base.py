"""What every attack on templates offers."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from .knowledge import Knowledge, Leak


class Attack:
    """A way to recover embeddings from templates. Subclasses write :meth:`invert`.

    Attributes
    ----------
    name
        Its figure is ``inversion_cosine_NAME``; by default the class name in lower case with
        underscores.
    """

    name: ClassVar[str] = "attack"

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()

    def applies(self, knowledge: Knowledge) -> bool | str:
        """Whether the attack suits the scheme, or the reason why it does but must be skipped."""
        return True

    def invert(self, knowledge: Knowledge, leaks: Sequence[Leak]) -> np.ndarray:
        """One embedding for each victim, from their templates in all the ``leaks``."""
        raise NotImplementedError(f"{type(self).__name__} must define invert(knowledge, leaks).")

    def stages(
        self, knowledge: Knowledge, leaks: Sequence[Leak], counts: Sequence[int]
    ) -> Iterator[np.ndarray]:
        """:meth:`invert` for the first few leaks, for each of the ascending ``counts``."""
        return (self.invert(knowledge, leaks[:count]) for count in counts)
