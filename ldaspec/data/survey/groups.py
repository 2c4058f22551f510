"""From the labels that a survey met to groups, levels, subjects and folds, each in its order."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ldaspec.arrays import Ints
from ldaspec.data.cells.labels import find_label, likeness, look_alikes, natural_key
from ldaspec.data.schema.needs import Key
from ldaspec.data.survey.vocabulary import Vocabulary
from ldaspec.errors import Diagnostic, LdaspecError, mistake
from ldaspec.language.statements.columns import Group
from ldaspec.syntax.spelling import format_name, format_text
from ldaspec.syntax.values import Word
from ldaspec.wording import counted, listed, quoted


@dataclass(frozen=True)
class Coding:
    """The final labels, and for every spelling in the file its position among them."""

    labels: tuple[str, ...]
    codes: Mapping[str, int]

    @staticmethod
    def of(labels: Iterable[str], spellings: Mapping[str, str]) -> "Coding":
        positions = {label: position for position, label in enumerate(labels)}
        codes = {spelling: positions[label] for spelling, label in spellings.items() if label in positions}
        return Coding(tuple(positions), positions | codes)

    def total(self, counts: Mapping[str, int]) -> Ints:
        totals = np.zeros(len(self.labels), np.int64)
        np.add.at(totals, np.array([self.codes[label] for label in counts], int), np.array([*counts.values()], int))
        return totals


def look_alikes_mistake(
    column: str, families: Sequence[Sequence[str]], group: Group | None, where: str = ""
) -> LdaspecError:
    pairs = "; ".join(quoted(family) for family in families[:10]) + ("; and more" if len(families) > 10 else "")
    line = f"group {format_name(group.column.text if group else column)}, similar = merge"
    return mistake(
        f"`{column}` has labels that differ only in case or spelling{where}: {pairs}",
        group.column.span if group else None,
        help=f"correct them in the data; or write `{line}` to join them, or `similar = keep` if they really differ",
    )


def _spellings_of(key: Key, vocabulary: Vocabulary, group: Group | None) -> dict[str, str]:
    """The label that each spelling stands for, in order of first appearance. Merging keeps the commoner spelling."""
    rows = vocabulary.kept_rows()
    spellings = {label: label for label in rows}
    if group is None or group.similar == "keep" or not (families := look_alikes(rows)):
        return spellings
    if group.similar != "merge":
        raise look_alikes_mistake(key.column, families, group)
    for family in families:
        spellings |= dict.fromkeys(family, max(family, key=rows.__getitem__))
    return spellings


def _in_order(labels: Iterable[str], stored: Sequence[str]) -> list[str]:
    """In the file's stored order of categories, else in natural order."""
    places = {label: place for place, label in enumerate(stored)}
    return sorted(set(labels), key=lambda label: (places.get(label, len(places)), natural_key(label)))


def levels_of(key: Key, vocabulary: Vocabulary, group: Group | None, stored: Sequence[str]) -> Coding:
    """The labels of the used rows."""
    spellings = _spellings_of(key, vocabulary, group)
    used = (spellings[label] for label, rows in vocabulary.used_rows().items() if rows)
    return Coding.of(_in_order(used, stored), spellings)


def subjects_of(key: Key, vocabulary: Vocabulary, group: Group | None) -> Coding:
    """In order of first appearance."""
    spellings = _spellings_of(key, vocabulary, group)
    return Coding.of(dict.fromkeys(spellings.values()), spellings)


def groups_of(key: Key, vocabulary: Vocabulary, group: Group, stored: Sequence[str]) -> Coding:
    spellings = _spellings_of(key, vocabulary, group)
    labels = list(dict.fromkeys(spellings.values()))
    unknown = {likeness(word.text): word.text for word in group.unknown if group.similar != "keep"}
    if families := [[unknown[likeness(label)], label] for label in labels if likeness(label) in unknown]:
        raise look_alikes_mistake(key.column, families, group, " from those of `unknown`")
    if group.order != "appearance":
        labels = _in_order(labels, stored)
    mistakes: list[Diagnostic] = []

    def found(word: Word) -> list[str]:
        try:
            return [labels[find_label(Word(spellings.get(word.text, word.text), span=word.span), labels)]]
        except LdaspecError as error:
            mistakes.extend(error.diagnostics)
            return []

    if labels and group.positive:
        found(group.positive)
    if labels and isinstance(group.order, tuple):
        # Groups that `order` doesn't name follow those that it does; it may name some that `where` left out.
        named = [word for word in group.order if word.text in spellings or word.text not in vocabulary]
        labels = list(dict.fromkeys([*(label for word in named for label in found(word)), *labels]))
    if mistakes:
        raise LdaspecError(*mistakes)
    return Coding.of(labels, spellings)


def check_sizes(
    column: str, group: Group, labels: Sequence[str], cases: Ints, incomplete: Ints, filters: bool, gaps: str
) -> None:
    """`gaps` says which columns make rows incomplete, and how to do without them."""
    span = group.column.span
    if len(labels) < 2:
        holds = f"only one group, `{labels[0]}`" if labels else "no labels"
        raise mistake(
            f"`{column}` has {holds}{' among the rows that `where` keeps' if filters else ''}",
            span,
            help="a discriminant analysis needs two groups or more: check the column, and any `where`",
        )
    small = [position for position, count in enumerate(cases) if count < group.minimum]
    if small:
        sizes = [
            f"`{labels[at]}` has {cases[at]:,}" + (f" (and {incomplete[at]:,} incomplete)" if incomplete[at] else "")
            for at in small
        ]
        names = [format_text(labels[at]) for at in small]
        others = f"!= {names[0]}" if len(names) == 1 else f"not in [{', '.join(names[:10])}]"
        help = f"correct a mistyped label, or leave out such rows with `where {format_name(column)} {others}`"
        if 2 * len(small) > len(labels) > 20:
            help = f"`{column}` has {len(labels):,} different values: check that it is the column of the groups"
        if len(labels) - len(small) < 2 and len(labels) <= 20:
            help = "check that it is the column of the groups, and that each row has its label"
        if (cases + incomplete)[small].min() >= group.minimum and gaps:
            help = gaps if len(labels) - len(small) < 2 else f"{gaps}; or {help}"
        if cases[small].min():
            help += f"; to keep them, write `group {format_name(column)}, minimum = {cases[small].min()}`"
        raise mistake(f"a group needs {counted(group.minimum, 'row')} or more, but {listed(sizes)}", span, help=help)


def with_new_labels(vocabulary: Vocabulary, groups: Sequence[str], merge: bool) -> tuple[Coding, list[list[str]]]:
    """The training groups and then any other label; and the other labels that look like a group."""
    alike = {likeness(label): label for label in reversed(groups)}
    spellings = {label: label for label in vocabulary.kept_rows()}
    strange = [label for label in spellings if label not in groups]
    families = [[label, alike[likeness(label)]] for label in strange if likeness(label) in alike]
    if merge:
        spellings |= {label: alike.setdefault(likeness(label), label) for label in strange}
    return Coding.of([*groups, *_in_order(set(spellings.values()).difference(groups), ())], spellings), families
