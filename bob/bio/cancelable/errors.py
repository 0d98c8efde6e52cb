"""The error that users can mend, and the limits on their input."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

MAX_FEATURES = 8192
MAX_TEMPLATE_LENGTH = 65_536
MAX_ARRAY_VALUES = 2**30
"""Most numbers that one array of a user's file may declare: two million rows of 512."""


class InputError(ValueError):
    """Bad input. Commands print the message alone, so it names the cause and the remedy."""


class WriteError(OSError):
    """A file cannot be written, as on a full disk. The message names it."""


def describe(error: BaseException) -> str:
    """The first line of an error: later ones often print the data."""
    line = str(error).strip().partition("\n")[0][:300]
    return line if isinstance(error, InputError | WriteError) else f"{type(error).__name__}: {line}"


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn a user's mistake into one message and exit status 1."""
    try:
        yield
    except BrokenPipeError:
        raise  # Click ends quietly when the reader of a pipe goes away.
    except (InputError, OSError) as error:
        raise click.ClickException(str(error)) from error
