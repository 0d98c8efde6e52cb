"""Stepping into one of Bob's commands from the config files that it reads."""

import copy
import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import click

from .interrupts import interruptible

_OF_PIPELINES = ("get_params", "transform", "write_scores")


def reading_command() -> click.Context | None:
    """The running command, if it is one that reads config files. Ctrl-C now stops it properly."""
    context = click.get_current_context(silent=True)
    if context is None:
        return None
    from clapper.click import ConfigCommand

    if not isinstance(context.command, ConfigCommand):
        return None
    if _first_time(context, interruptible):
        context.find_root().with_resource(interruptible())
        intercept(context, _unless_cut_short, context)
    return context


def intercept(context: click.Context, wrapper: Callable[..., Any], *arguments: Any) -> None:
    """Have this one invocation call ``wrapper(*arguments, callback, **options)``.

    A config file runs before the later ones and the options are known, so a check must wait.
    """
    if _first_time(context, wrapper):
        context.command = copy.copy(context.command)
        context.command.callback = partial(wrapper, *arguments, context.command.callback)


def _unless_cut_short(context: Any, run: Callable[..., Any], /, **options: Any) -> Any:
    """Bob drops whatever follows a colon in the name of a config file, without a word."""
    for word in map(str, context.params.get("config") or ()):
        name, _, rest = word.partition(":")
        if rest and not os.path.isfile(word) and ("=" in rest or not os.path.isfile(name)):
            raise click.ClickException(
                f"Bob would pass over the parameter in {word}. Set it in a config file. For a "
                "scheme, that is `from bob.bio.cancelable.pipeline import named` and `scheme = "
                f"named({word!r})`, with the word own-scheme after the file."
            )
    return run(**options)


def require_use(scheme_class: type) -> None:
    """Stop Bob's command if its config files give a scheme that its pipeline does not apply."""
    if context := reading_command():
        intercept(context, _unless_unused, scheme_class, context)


def _unless_unused(base: type, context: Any, run: Callable[..., Any], /, **options: Any) -> Any:
    def is_users(cls: type) -> bool:
        return not cls.__module__.startswith(base.__module__.rpartition(".")[0])

    given = [
        name
        for name, value in context.config_context.items()
        if name == "scheme"
        or isinstance(value, base)
        or (isinstance(value, type) and issubclass(value, base) and is_users(value))
    ]
    pipelines = [options[name] for name in ("pipeline", "transformer") if name in options]
    if given and pipelines and not any(isinstance(part, base) for part in _parts(pipelines)):
        raise click.ClickException(
            f"A config file sets {given[0]}, but the pipeline does not apply that scheme, so its "
            "features and scores would be unprotected. Put the word own-scheme after that file."
        )
    return run(**options)


def _parts(things: list[Any]) -> Iterator[Any]:
    """Whatever these hold, down through Bob's and scikit-learn's pipelines and wrappers."""
    seen = set()
    while things:
        thing = things.pop()
        if id(thing) not in seen:
            seen.add(id(thing))
            yield thing
            if isinstance(thing, list | tuple):
                things += thing
            elif any(hasattr(type(thing), method) for method in _OF_PIPELINES):
                things += getattr(thing, "__dict__", {}).values()


def _first_time(context: click.Context, what: Callable[..., Any]) -> bool:
    done = context.meta.setdefault(__name__, set())
    first = what not in done
    done.add(what)
    return first
