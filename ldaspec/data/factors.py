"""Groups that are the combinations of several columns. Each is spelt, merged and ordered as a lone one would be."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from ldaspec.data.cells.chunks import JOINT
from ldaspec.data.cells.labels import clean, find_label
from ldaspec.data.dataset import CROSSING, Layout
from ldaspec.data.survey.groups import Coding, ordered_groups, spellings_of, with_new_labels
from ldaspec.data.survey.reading import Survey
from ldaspec.data.survey.segments import known_label
from ldaspec.errors import mistake
from ldaspec.language.statements.columns import Group


def crossed_coding(survey: Survey, group: Group, stored_order: Callable[[str], Sequence[str]]) -> Coding:
    """The last column's levels change fastest. `order` may name levels of any of the columns."""
    columns, rows = survey.needs.factors, survey.vocabularies[survey.needs.group_column].rows()
    counts: list[Counter[str]] = [Counter() for _ in columns]
    for spelling, count in rows.items():
        for of_column, level in zip(counts, spelling.split(JOINT), strict=True):
            of_column[level] += count
    occurring = {label for column, label in survey.profile.matches if column in columns}
    for word in (word for word in group.stated_order if rows and clean(word.text) not in occurring):
        find_label(word, [level for of_column in counts for level in of_column])
    spellings = [spellings_of(column, of_column, group) for column, of_column in zip(columns, counts, strict=True)]
    orders = []
    for column, spelt in zip(columns, spellings, strict=True):
        named = tuple(word for word in group.stated_order if clean(word.text) in spelt)
        alone = group if group.order == "appearance" else replace(group, order=named)
        orders.append(ordered_groups(column, spelt, (), alone, stored_order(column)))
    cell_of = {spelling: tuple(map(dict.__getitem__, spellings, spelling.split(JOINT))) for spelling in rows}
    cells = sorted(set(cell_of.values()), key=lambda cell: list(map(list.index, orders, cell)))
    labels = Counter(map(CROSSING.join, cells))
    if twice := next((label for label, times in labels.items() if times > 1), None):
        help = "rename the level that has ` / ` in it, in the data or with `derive`"
        raise mistake(f"two combinations would both be labelled `{twice}`", group.span, help=help)
    coding = Coding.of(labels, {spelling: CROSSING.join(cell) for spelling, cell in cell_of.items()})
    return replace(coding, factors={column: tuple(cell[at] for cell in cells) for at, column in enumerate(columns)})


def with_new_cells(survey: Survey, layout: Layout, group: Group | None) -> Coding:
    """The training data's combinations, and then any others that new cases have."""

    def label(spelling: str) -> str:
        pairs = zip(layout.factors.values(), spelling.split(JOINT), strict=True)
        known = ((list(dict.fromkeys(levels)), level) for levels, level in pairs)
        return CROSSING.join(known_label(levels, survey.needs.merge_similar, level) or level for levels, level in known)

    return with_new_labels(survey, layout.groups, group, label)
