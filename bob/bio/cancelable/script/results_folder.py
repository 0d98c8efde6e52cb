"""The rule for outputs, applied to the folder that benchmark and report write."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .._runtime.files import PathLike

_SCORE_FILES = "scores/*/*.csv"


@contextmanager
def results_folder(
    folder: Path, inputs: Iterable[PathLike | None], writes_scores: bool = False
) -> Iterator[None]:
    """Refuse at once a folder in which a file would be lost; at the end, remove stale scores."""
    from ..results import FILES
    from ..scoring.score_files import SCORES

    inputs = list(inputs)
    for name, kind in FILES.items():
        kind.claim(folder / name, inputs)
    for path in folder.glob(_SCORE_FILES) if writes_scores else ():
        SCORES.claim(path, inputs)
    with SCORES.renewing(folder, _SCORE_FILES):
        yield
