"""The report as one page that needs no other file and no network."""

import shlex
from base64 import b64encode
from typing import Any

import jinja2
from markupsafe import Markup, escape

from ..paper.published import PAPER
from ..results import Results
from . import charts
from .advice import advice, warnings
from .cells import ResultTable
from .checks import checks
from .flags import flags
from .floors import RULES
from .kinds import KINDS
from .style import Looks
from .verdicts import NO_PROOF, findings
from .view import View, printable


def as_html(
    results: Results,
    views: list[View],
    answers: list[ResultTable],
    tables: list[ResultTable],
    all_charts: list[charts.Chart],
    look: Looks,
) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "base64": lambda data: b64encode(data).decode(),
        "setting": _setting,
        "typeset": _typeset,
    }
    on_views = advice, warnings, checks, flags, findings
    environment.globals |= {function.__name__: function for function in on_views}
    return environment.get_template("report.html.j2").render(
        runs=results.runs,
        repeated=any(run.get("repeats", 1) > 1 for run in results.runs),
        views=views,
        answers=list(zip(views, answers, strict=True)),
        table_sections=_sections(KINDS, tables),
        chart_sections=_sections(charts.KINDS, all_charts),
        look=look,
        no_proof=NO_PROOF,
        rules=RULES,
        paper=PAPER,
    )


def _sections(kinds: dict[str, Any], items: list[Any]) -> list[tuple[str, Any, list[Any]]]:
    found = [(kind, about, [i for i in items if i.kind == kind]) for kind, about in kinds.items()]
    return [section for section in found if section[2]]


def _setting(value: Any, name: str = "") -> str:
    """A run's setting, or a scheme's parameters, on one line."""
    if isinstance(value, dict):
        return ", ".join(f"{key} {_setting(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        words = [_setting(item) for item in value]
        return shlex.join(words) if name == "command" else ", ".join(words)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "default" if value is None else printable(str(value))


def _typeset(text: str) -> Markup:
    return escape(text).replace("D_sys", Markup("D<sub>sys</sub>"))
