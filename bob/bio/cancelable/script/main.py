"""The `cancelable` group."""

import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Any

import click

from .._runtime.interrupts import interruptible, restore_ctrl_c
from ..errors import plain_errors

COMMANDS = (
    "benchmark",
    "report",
    "unlinkability",
    "irreversibility",
    "inspect",
    "extract",
    "train",
    "keygen",
    "protect",
    "compare",
    "enrol",
    "verify",
    "search",
    "revoke",
    "token",
)

restore_ctrl_c()  # For the rest of Bob's start-up, which is when this module is imported.


class _LazyGroup(click.Group):
    """Finds the command NAME in the module of that name, when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f".{cmd_name}", __package__), cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, TextIOWrapper):  # A file's name need not be text.
            sys.stdout.reconfigure(errors="backslashreplace")
        with interruptible(), plain_errors():
            return super().invoke(ctx)


@click.group(cls=_LazyGroup, epilog="\b\nExample:\n  cancelable benchmark -o results")
def cancelable() -> None:
    """Protect biometric templates, and benchmark the schemes that do."""
