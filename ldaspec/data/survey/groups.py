"""From the labels that a survey met to groups, levels, subjects and folds, each in its order."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import field, replace

from ldaspec.data.cells.labels import clean, find_label, likeness, look_alikes, natural_key
from ldaspec.data.dataset import CROSSING
from ldaspec.data.schema.codes import means_unknown
from ldaspec.data.schema.needs import LabelColumn
from ldaspec.data.survey.gaps import gap_advice
from ldaspec.data.survey.reading import Survey
from ldaspec.errors import Diagnostic, LdaspecError, collected, mistake
from ldaspec.immutable import immutable
from ldaspec.language.statements.columns import Group
from ldaspec.syntax.kinds import COLUMN
from ldaspec.syntax.spelling import format_name, format_text
from ldaspec.wording import counted, listed, quoted, verb


@immutable
class Coding:
    """The final labels of a column, and for every spelling in the file its position among them."""

    labels: tuple[str, ...]
    codes: Mapping[str, int]
    factors: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # of crossed groups, as in `Layout`

    @staticmethod
    def of(labels: Iterable[str], spellings: Mapping[str, str]) -> "Coding":
        positions = {label: position for position, label in enumerate(labels)}
        codes = {spelling: positions[label] for spelling, label in spellings.items() if label in positions}
        return Coding(tuple(positions), positions | codes)


def _look_alikes_mistake(
    column: str, families: Sequence[Sequence[str]], group: Group | None, where: str = ""
) -> LdaspecError:
    pairs = "; ".join(quoted(family) for family in families[:10]) + ("; and more" if len(families) > 10 else "")
    line = f"group {COLUMN.spelt(group.columns) if group else format_name(column)}, similar = merge"
    return mistake(
        f"`{column}` has labels that differ only in case or spelling{where}: {pairs}",
        group.column.span if group else None,
        help=f"correct them in the data; or write `{line}` to join them, or `similar = keep` if they really differ",
    )


def spellings_of(column: str, rows: Mapping[str, int], group: Group | None) -> dict[str, str]:
    """The label that each spelling stands for, given the `rows` of each. Merging keeps the commoner spelling."""
    spellings = {label: label for label in rows}
    if group is None or group.similar == "keep" or not (families := look_alikes(rows)):
        return spellings
    if group.similar != "merge":
        raise _look_alikes_mistake(column, families, group)
    for family in families:
        spellings |= dict.fromkeys(family, max(family, key=rows.__getitem__))
    return spellings


def in_order(labels: Iterable[str], stored: Sequence[str]) -> list[str]:
    """In the file's stored order of categories, else in natural order."""
    places = {label: place for place, label in enumerate(stored)}
    return sorted(set(labels), key=lambda label: (places.get(label, len(places)), natural_key(label)))


def coding_of(survey: Survey, column: LabelColumn, group: Group | None, stored: Sequence[str] = ()) -> Coding:
    """Subjects are in order of first appearance. Levels and folds are those of the used rows."""
    vocabulary = survey.vocabularies[column]
    spellings = spellings_of(column.name, vocabulary.rows(), group)
    labels = list(dict.fromkeys(spellings.values()))
    if column.role == "group" and group:
        occurring = {label for name, label in survey.profile.matches if name == column.name}
        labels = ordered_groups(column.name, spellings, occurring, group, stored)
    elif column.role != "subject":
        labels = in_order((spellings[label] for label, rows in vocabulary.rows(used=True).items() if rows), stored)
    return Coding.of(labels, spellings)


def ordered_groups(
    column: str, spellings: Mapping[str, str], occurring: Collection[str], group: Group, stored: Sequence[str]
) -> list[str]:
    """`occurring` has the labels of `order` that any row has, kept or not."""
    labels = list(dict.fromkeys(spellings.values()))
    unknown = {likeness(word.text): word.text for word in group.unknown if group.similar != "keep"}
    if families := [[unknown[likeness(label)], label] for label in labels if likeness(label) in unknown]:
        raise _look_alikes_mistake(column, families, group, " from those of `unknown`")
    if group.order != "appearance":
        labels = in_order(labels, stored)
    # Groups that `order` doesn't name follow those that it does; it may name some that `where` left out.
    named = [word for word in group.stated_order if word.text in spellings or word.text not in occurring]
    mistakes: list[Diagnostic] = []
    for word in filter(None, [group.positive, *named] if labels else []):
        with collected(mistakes):
            find_label(replace(word, text=spellings.get(word.text, word.text)), labels)
    if mistakes:
        raise LdaspecError(*mistakes)
    first = [spellings.get(clean(word.text)) for word in named]
    labels = list(dict.fromkeys([*filter(None, first), *labels]))
    _refuse_unknowns(column, labels, group)
    return labels


def _refuse_unknowns(column: str, labels: Sequence[str], group: Group) -> None:
    """A label such as `unknown` may be a group, but seldom is. With only one other group, it has to be."""
    meant = {clean(word.text) for word in (*group.stated_order, *filter(None, [group.positive]))}
    doubtful = [label for label in labels if label not in meant and means_unknown(label, {*labels} - {label})]
    if doubtful and len(labels) - len(doubtful) >= 2:
        unknown = ", ".join(map(format_text, [*(word.text for word in group.unknown), *doubtful]))
        order = ", ".join(
            map(format_text, labels if len(labels) <= 12 else [*(w.text for w in group.stated_order), *doubtful])
        )
        raise mistake(
            f"`{column}` has the {verb(len(doubtful), 'label', 'labels')} {quoted(doubtful)}, which may mean no label",
            group.column.span,
            help=f"to classify such rows without fitting them, add `unknown = [{unknown}]` to `group`; "
            f"to keep them as a group, add `order = [{order}]` to `group`",
        )


def check_sizes(survey: Survey, group: Group, coding: Coding) -> None:
    labels, span, filters = coding.labels, group.column.span, survey.needs.filters
    column = CROSSING.join(survey.needs.factors)
    kept, used, cases = survey.vocabularies[survey.needs.group_column].totals(coding.codes, len(labels))
    incomplete = kept - used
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
        help = f"correct a mistyped label, or leave out such rows with `where {_all_but(column, coding, small)}`"
        if 2 * len(small) > len(labels) > 20:
            help = f"`{column}` has {len(labels):,} different values: check that it is the column of the groups"
        elif len(labels) - len(small) < 2:
            help = "check that it is the column of the groups, and that each row has its label"
        if (cases + incomplete)[small].min() >= group.minimum and survey.census.gaps:
            help = gap_advice(survey, group.minimum) + ("" if len(labels) - len(small) < 2 else f"; or {help}")
        if cases[small].min() and cases.sum() - len(labels) >= survey.needs.width:
            help += f"; to keep them, add `minimum = {cases[small].min()}` to `group`"
        raise mistake(f"a group needs {counted(group.minimum, 'row')} or more, but {listed(sizes)}", span, help=help)


def _all_but(column: str, coding: Coding, groups: Sequence[int]) -> str:
    """The condition that leaves these groups out."""
    if factors := coding.factors.items():
        tests = ([f"{format_name(name)} == {format_text(levels[at])}" for name, levels in factors] for at in groups)
        return " and ".join(f"not ({' and '.join(cell)})" for cell in tests)
    names = [format_text(coding.labels[at]) for at in groups]
    return f"{format_name(column)} " + (f"!= {names[0]}" if len(names) == 1 else f"not in [{', '.join(names)}]")


def with_new_labels(
    survey: Survey, groups: Sequence[str], group: Group | None, label_of: Callable[[str], str] = str
) -> Coding:
    """The training data's `groups`, and then any other label that new cases have."""
    alike, column = {likeness(label): label for label in reversed(groups)}, survey.needs.group_column
    spellings = {spelling: label_of(spelling) for spelling in survey.vocabularies[column].numbers}
    strange = [label for label in spellings.values() if label not in groups]
    families = [[label, alike[likeness(label)]] for label in strange if likeness(label) in alike]
    if survey.needs.merge_similar:
        merged = {label: alike.setdefault(likeness(label), label) for label in strange}
        spellings = {spelling: merged.get(label, label) for spelling, label in spellings.items()}
    elif families and not (group and group.similar):
        raise _look_alikes_mistake(column.name, families, group, f" between {survey.source.name} and the training data")
    return Coding.of([*groups, *in_order(set(spellings.values()).difference(groups), ())], spellings)
