"""Finds the predictors without which enough rows would be complete."""

import numpy as np

from ldaspec.data.survey.reading import Survey
from ldaspec.wording import counted, listed


def gap_advice(survey: Survey, least: int) -> str:
    """The columns with most missing values, and how to do without them if every group then has `least` rows."""
    gaps = survey.census.ranked_gaps()
    text = listed((f"`{name}` is missing in {counted(count, 'row')}" for name, count in gaps.items()), most=5)
    spare = _emptiest(survey, [name for name in gaps if name in survey.needs.removable], least)
    return f"{text}: {survey.needs.way_without(spare) if spare else 'fill in their cells'}"


def _emptiest(survey: Survey, ranked: list[str], least: int) -> list[str]:
    """The fewest of the `ranked` columns whose loss completes half of the rows that their loss can. It takes a pass."""
    needs, group = survey.needs, survey.needs.group_column
    rank = {name: position for position, name in enumerate(ranked[: needs.width - 1], 1)}
    never = len(rank) + 1
    # Groups × how many columns would have to go for a row to be complete.
    rows = np.zeros((len(survey.vocabularies[group].numbers) if needs.group else 1, never), int)
    for load, placements in survey.shares:
        for segment, placement in zip(load(), placements, strict=True):
            numbers = segment.numbers.T if isinstance(segment.numbers, np.ndarray) else segment.numbers
            missing = [(name, np.isnan(column)) for name, column in zip(needs.numeric, numbers, strict=True)]
            missing += [(one.name, coded.codes < 0) for one, coded in segment.labels.items()]
            missing += [("", ~segment.used & segment.complete), ("", ~segment.kept)]
            lost = np.zeros(len(segment), int)
            for name, flags in missing:
                lost[flags] = np.maximum(lost[flags], rank.get(name, never))
            codes = segment.labels[group].codes if needs.group else np.zeros_like(lost)
            numbers_of_groups = placement.numbers.get(group, np.zeros(1, int))
            np.add.at(rows, (numbers_of_groups[codes[lost < never]], lost[lost < never]), 1)
    complete = rows.cumsum(axis=1)
    enough = (complete >= least).all(axis=0) & (2 * complete.sum(axis=0) >= complete[:, -1].sum())
    return ranked[: enough.argmax()]
