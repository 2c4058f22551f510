"""Matches each `label` to the data's columns, and to the groups, levels and folds that a survey met."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ldaspec.data.cells.fields import Names
from ldaspec.data.cells.labels import clean, likeness
from ldaspec.errors import Span, mistake
from ldaspec.language.spec import Spec
from ldaspec.results.notices import Notice, notice
from ldaspec.syntax.kinds import function_name
from ldaspec.syntax.spelling import format_label, format_name
from ldaspec.syntax.values import Word
from ldaspec.wording import did_you_mean, quoted

if TYPE_CHECKING:
    from ldaspec.data.dataset import Layout

ValueLabels = Mapping[str, Mapping[str, str]]  # by column, then by value


def stated_labels(
    spec: Spec,
    find: Callable[[str], str | None],
    require: Callable[[Word], str | None],
    by_code: Callable[[str], Mapping[str, str]] = lambda _: {},
) -> tuple[dict[str, str], ValueLabels]:
    """Those of columns and functions, and those of values. A value that has a label in the file may go by its code."""
    labels: dict[str, str] = {}
    values: dict[str, dict[str, str]] = {}
    for labelled, text in spec.labels:
        function = None if labelled.value or find(labelled.name.text) else function_name(labelled.name.text)
        if (name := function or require(labelled.name)) and labelled.value:
            value = clean(labelled.value.text)
            values.setdefault(name, {})[by_code(name).get(value, value)] = text
        elif name:
            labels[name] = text
    return labels, values


def with_labels(saved: Layout, spec: Spec) -> Layout:
    """A saved rule's layout, with the labels of the spec that uses it over its own."""
    names = Names(dict.fromkeys([*(column.source for column in saved.columns), *saved.values]))
    labels, values = stated_labels(spec, names.find, lambda word: names.find(word.text) or word.text)
    both = {name: {**saved.value_labels.get(name, {}), **texts} for name, texts in values.items()}
    layout = replace(
        saved, column_labels={**saved.column_labels, **labels}, value_labels={**saved.value_labels, **both}
    )
    refuse_shared_labels(layout.value_labels, layout.values, spec.places.get("label"))
    return layout


def refuse_shared_labels(labels: ValueLabels, values: Mapping[str, Sequence[str]], span: Span | None) -> None:
    for column in (column for column in labels if column in values):
        texts, present = labels[column], values[column]
        shown = Counter(texts.get(value, value) for value in present)
        if twice := next((text for text, times in shown.items() if times > 1), None):
            alike = quoted(value for value in present if texts.get(value, value) == twice)
            message = f"in `{column}`, {alike} would share the name `{twice}`"
            raise mistake(message, span, help="give each a `label` of its own; to join them, use `derive`")


def unmatched_labels(labels: ValueLabels, values: Mapping[str, Sequence[str]], filtered: bool) -> Iterator[Notice]:
    """Where rows were `filtered`, it is no surprise that a value is absent."""
    for column in (column for column in labels if column in values):
        for value in (value for value in labels[column] if value not in values[column]):
            if not filtered or likeness(value) in map(likeness, values[column]):
                yield _unmatched_label(column, value, list(values[column][:50]))


@notice("unmatched_label")
def _unmatched_label(column: str, value: str, values: Sequence[str]) -> str:
    guess = did_you_mean(value, values)
    return (
        f"`label {format_name(column)}[{format_label(value)}]` has no effect, since no row that was used has that "
        + (f"value: {guess}" if guess else f"value. The values are {quoted(values, most=12)}.")
    )
