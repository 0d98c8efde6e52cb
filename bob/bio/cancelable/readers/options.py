"""How to read a file, and the limits and messages that every format shares."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .._runtime.files import PathLike
from ..errors import MAX_ARRAY_VALUES, MAX_FEATURES, InputError


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of ``read_embeddings``, whether rows kept their order, and a row's limit."""

    embeddings: str | None = None
    subjects: str | None = None
    samples: str | None = None
    persons: str | None = None
    subject_folder: int | None = None
    labels: PathLike | None = None
    header: bool | None = None
    layout: str | None = None
    encoding: str = "utf-8-sig"
    zero_point: float | None = None
    packed: bool = False
    model: str = ""
    labelled: bool = True
    ordered: bool = True
    max_features: int = MAX_FEATURES

    def __post_init__(self) -> None:
        if self.layout not in (None, "rows", "columns"):
            raise InputError(f"layout must be 'rows' or 'columns', not {self.layout!r}.")
        if self.subjects is not None and self.subject_folder is not None:
            raise InputError("Give either --subjects or --subject-folder.")

    def check_features(self, features: int) -> None:
        if features > self.max_features:
            raise InputError(f"{features:,} features is over the limit of {self.max_features:,}.")

    @property
    def max_columns(self) -> int:
        """A table has room for labels beside its features."""
        return self.max_features + 256

    def check_columns(self, columns: int) -> None:
        if columns > self.max_columns:
            raise InputError(
                f"{columns:,} columns is over the limit of {self.max_features:,} features."
            )


def check_size(shape: Sequence[int]) -> None:
    """Refuse an array by the shape that its file declares."""
    values = math.prod(map(int, shape))
    if values > MAX_ARRAY_VALUES:
        raise InputError(f"{values:,} values is over the limit of {MAX_ARRAY_VALUES:,} an array.")


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Turn whatever stops the reading of a file into one message that names the file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except UnicodeError:
        raise InputError(
            f"{path}: its text is in another encoding. Save it as UTF-8, or for a text file name "
            "the encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from None
    except MemoryError:
        raise InputError(f"{path}: there is not enough memory to read it.") from None
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        reason = "no such file or folder" if not path.exists() else type(error).__name__
        raise InputError(f"{path}: cannot be opened ({reason}).") from None
    except Exception as error:
        # Each library fails on a damaged file in many ways, and its words may quote the values.
        raise InputError(
            f"{path}: damaged, cut short, or not a {path.suffix} file ({type(error).__name__})."
        ) from None
