"""What the words for databases and extractors do in a Bob command."""

from typing import Any

import click

from ..errors import InputError, plain_errors


def report_plainly() -> None:
    """Let the running command end a user's mistake with one message, in place of a traceback."""
    if context := click.get_current_context(silent=True):
        context.with_resource(plain_errors())


def only_listed(names: dict[str, Any]) -> bool:
    """Whether a word is imported by itself, as `bob bio resources --details` does."""
    return names["__spec__"] is not None


@plain_errors()
def change(names: dict[str, Any], word: str, kind: type, **attributes: Any) -> None:
    """Set attributes of the database that an earlier config file made."""
    if only_listed(names):
        return
    if not isinstance(names.get("database"), kind):
        raise InputError(f"{word} must come after a database that has it, as in: sdumla {word}")
    vars(names["database"]).update(attributes)
