"""Puts the page's sections in order."""

from importlib.resources import files
from xml.etree.ElementTree import Element

from ...reporting import counted, printable
from ..analysis import Analysis
from . import columns, decisions, effects, rows, scores, trust
from .context import Context, RowSource
from .markup import as_html, aside, element, name, names
from .notices import notices

# Whatever got into the page, it could run nothing and fetch nothing.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def write_page(analysis: Analysis, source: RowSource, positive: int | None) -> str:
    """Return the page as HTML."""
    context = Context(analysis, source, positive)
    title = element("h1", "How the model predicts ", names(context.view.targets, most=3))
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        element("title", "".join(title.itertext())),
        element("style", (files(__package__) / "style.css").read_text(encoding="utf-8")),
    )
    parts = [title, _subtitle(context), *notices(context), _in_short(context), *_sections(context)]
    body = element("body", element("main", *parts, _about(context)))
    return as_html(element("html", head, body, lang="en"))


def _subtitle(context: Context) -> Element:
    view, source = context.view, context.source
    return element(
        "p",
        f"It learned from {counted(view.training_rows, 'row')} and reads "
        f"{counted(len(view.columns), 'column')}. This page looks at it on "
        f"{counted(len(context.analysis.cells), 'row')}",
        element("span", " of ", name(source.name)) if source.name else None,
        ", each counted by its weight" if context.analysis.weights.min() < 1 else "",
        ".",
        class_="muted",
    )


def _in_short(context: Context) -> Element:
    evaluation = context.evaluation
    if evaluation is None:
        items = [element("li", "The true answers were not given, so the model is not scored here.")]
    else:
        items = [scores.score_in_short(context, evaluation)]
        if decisions.has_threshold(context, evaluation):
            items.append(decisions.threshold_in_short(context, evaluation))
    return element("ul", *items, columns.columns_in_short(context), class_="short")


def _about(context: Context) -> Element:
    """Quote the model's summary, but for its list of columns. It says what its score speaks for."""
    lines = [line for line in context.view.summary.split("\n") if not line.startswith(" ")]
    sentences = (printable(line).removesuffix(".") + "." for line in lines)
    return aside(element("strong", "The model's own account, for analysts: "), " ".join(sentences))


def _sections(context: Context) -> list[Element | None]:
    evaluation = context.evaluation
    on_columns = [columns.importance_section(context), effects.effect_section(context)]
    if evaluation is None:
        return [*on_columns, rows.example_rows_section(context)]
    on_decisions = None
    if decisions.has_threshold(context, evaluation):
        on_decisions = decisions.threshold_section(context, evaluation)
    elif context.labels and context.positive is None:
        on_decisions = decisions.class_section(context, evaluation)
    return [
        scores.score_section(context, evaluation),
        *on_columns,
        trust.trust_section(context, evaluation),
        on_decisions,
        rows.worst_rows_section(context, evaluation),
    ]
