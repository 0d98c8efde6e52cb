"""A user's model, which is given the samples' files; here, one in a Python file."""

import sys
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from inspect import getattr_static
from pathlib import Path
from threading import RLock
from typing import Any

import numpy as np
from cachetools import LRUCache

from .._runtime.files import PathLike
from .._runtime.fingerprint import Nonce
from ..acquisition.embedding import BadExtractor, Crashed, moved, reading
from ..acquisition.media import UnknownDepth, require_whole, strict
from ..errors import MAX_FEATURES, InputError, describe
from ..schemes.catalogue import run_file
from .base import Step

CONTRACT = "a function embed(paths) that returns one row of numbers for each path"

_DRIFT = 0.5
"""A batch that moves an embedding by this share of its distance to the others shows a fault."""

# Nothing says that a user's code can run in two threads at once.
_lock = RLock()
_loaded: LRUCache[Nonce, Any] = LRUCache(2)
_neighbours: set[str] = set()


class FileModel(Step):
    """A step that reads each sample's ``file``. Each process loads its model once."""

    def __init__(self, path: PathLike) -> None:
        self.path = path
        self._file = Path(path).absolute()
        # A long-lived worker must not take an earlier run's model for this one.
        self._run = Nonce()

    def __repr__(self, N_CHAR_MAX: int = 0) -> str:
        """Bob asks for it with every batch, and scikit-learn's is slow."""
        return f"{type(self).__name__}({self.path!r})"

    def check(self) -> None:
        """Raise an InputError if the model cannot be loaded."""
        self._model()

    def identity(self) -> list[Any]:
        """The files and values that tell this model from any other."""
        raise NotImplementedError

    def _model(self) -> Any:
        with _lock:
            if self._run not in _loaded:
                if not self._file.is_file():
                    raise InputError(f"There is no file {self.path}.")
                _loaded[self._run] = self._load()
            return _loaded[self._run]

    def _load(self) -> Any:
        raise NotImplementedError

    def _more_tags(self) -> dict[str, Any]:
        return {"bob_input": "file"}


class PythonModel(FileModel):
    """The function ``embed(paths)`` of a Python file, which may import the modules beside it.

    It gets a list of absolute paths, as text, and returns a row for each: an array, a tensor or a
    list. A row that is None, or an error that one file causes, leaves that file out.
    """

    rejection = "embed returned None"

    def __init__(self, path: PathLike) -> None:
        super().__init__(path)
        self._imports: list[str] = []  # Here for the cache, which looks into the files it finds.
        self._one_by_one: bool | None = None  # Not known until a batch has been tried.

    def transform(self, X: Iterable[str]) -> list[np.ndarray | None]:
        """The embeddings of the files."""
        files = list(X)
        for file in files:
            with reading():
                require_whole(file)
        # In sorted order, so that a function that sorts them does no harm.
        paths = sorted(files)
        rows = {} if self._one_by_one else dict(zip(paths, self._embed(paths), strict=True))
        if self._one_by_one is None:
            self._try_alone({path: row for path, row in rows.items() if row is not None})
        return [self._embed([file])[0] if self._one_by_one else rows[file] for file in files]

    def identity(self) -> list[Any]:
        self.check()
        return [self._file, *map(Path, self._imports)]

    def _load(self) -> Callable[[list[str]], Any]:
        folder = self._file.parent
        if str(folder) not in sys.path:
            sys.path.insert(0, str(folder))
        while _neighbours:  # They may have been edited since an earlier model imported them.
            sys.modules.pop(_neighbours.pop(), None)
        known = set(sys.modules)
        try:
            embed = run_file(self._file).get("embed")
        except SystemExit:
            raise InputError(
                f'{self.path} exits when it is run. Put that code under if __name__ == "__main__".'
            ) from None
        finally:
            imports = _modules_in(folder, set(sys.modules) - known)
            _neighbours.update(imports)
        if not callable(embed):
            raise InputError(f"{self.path} must define {CONTRACT}.")
        self._imports = sorted(imports.values())
        return embed

    def _embed(self, paths: list[str]) -> list[np.ndarray | None]:
        embed = self._model()
        try:
            with _lock, strict():
                output = embed(list(paths))
                if isinstance(output, Iterable) and not hasattr(output, "__len__"):
                    output = list(output)
        except UnknownDepth:
            raise
        except (ImportError, NameError, MemoryError) as error:
            raise InputError(self._raised(error)) from error
        except (Exception, SystemExit) as error:
            raise Crashed(self._raised(error)) from error
        return self._rows(_plain(output), len(paths))

    def _raised(self, error: BaseException) -> str:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(self._file)]
        place = f", line {lines[-1]}," if lines else ""
        return f"{self._file.name}{place} raised {describe(error)}"

    def _rows(self, output: Any, count: int) -> list[np.ndarray | None]:
        if output is None and count > 1:  # Each file is then tried alone.
            raise Crashed(self.rejection)
        output = [None] if output is None else output
        if isinstance(output, str | Mapping) or not isinstance(output, Sequence | np.ndarray):
            raise self._broken(f"a {type(output).__name__}")
        rows = [_plain(row) for row in output]
        if count == 1 and len(rows) > 1 and np.isscalar(rows[0]):
            rows = [output]  # As squeeze() leaves a batch of one.
        if len(rows) != count:
            raise self._broken(f"{len(rows):,} rows for {count:,} paths")
        return [None if row is None else self._vector(row) for row in rows]

    def _vector(self, row: Any) -> np.ndarray:
        try:
            vector = np.array(row, np.float64).squeeze()  # A copy: the model may reuse its own.
        except TypeError, ValueError, RuntimeError:
            raise self._broken(f"a row that is a {type(row).__name__} of other things") from None
        if vector.ndim != 1 or vector.size > MAX_FEATURES:
            raise self._broken(f"a row of shape {np.shape(row)}")
        return vector

    def _broken(self, returned: str) -> BadExtractor:
        return BadExtractor(
            f"embed in {self.path} returned {returned}. It must return one row for each path, in "
            f"their order: a vector of up to {MAX_FEATURES:,} numbers, or None to leave a file out."
        )

    def _try_alone(self, rows: Mapping[str, np.ndarray]) -> None:
        """Once, see whether files have the same embeddings by themselves as in their batch."""
        usable = {path: row for path, row in rows.items() if np.isfinite(row).all()}
        if len(usable) < 2 or len({len(row) for row in usable.values()}) > 1:
            return
        ends, one_by_one = (min(usable), max(usable)), False  # Padding spares the longest.
        for path in ends:
            row, (alone,) = usable[path], self._embed([path])
            if alone is not None and np.isfinite(alone).all() and not moved(row, alone):
                continue
            distances = [np.linalg.norm(row - other) for other in usable.values()]
            allowed = _DRIFT * sum(distances) / (len(usable) - 1)
            if (
                alone is None
                or alone.shape != row.shape
                or not np.linalg.norm(row - alone) <= allowed
            ):
                raise BadExtractor(
                    f"embed in {self.path} gives {path} one embedding in a batch and another by "
                    "itself. Return the rows in the order of the paths, call eval() on a torch "
                    "model, and let no padding count; or give --batch-size 1."
                )
            one_by_one = True
        self._one_by_one = one_by_one


def _plain(value: Any) -> Any:
    """An array in place of a tensor or a table."""
    if hasattr(value, "detach"):
        return value.detach().cpu().float().numpy()[()]
    return np.asarray(value)[()] if hasattr(value, "__array__") else value


def _modules_in(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """The files of those modules that Python found in the folder."""
    # Not getattr, which makes a lazy module import itself.
    files = {name: getattr_static(sys.modules[name], "__file__", None) for name in names}
    return {
        name: file
        for name, file in files.items()
        if str(file).endswith(".py")
        and Path(file).with_suffix("").is_relative_to(folder / name.partition(".")[0])
    }
