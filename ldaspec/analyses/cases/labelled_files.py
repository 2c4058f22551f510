"""`validate`: labelled data that the rule has not seen."""

from collections.abc import Mapping

import numpy as np

from ldaspec.analyses.cases.tables import all_rows
from ldaspec.analyses.classification.performance import Scoresheet, record_performance
from ldaspec.data.dataset import Dataset
from ldaspec.engine.blocks import Block
from ldaspec.engine.sources import Executor
from ldaspec.errors import Undefined
from ldaspec.evaluation.tally import Tallier, Tally
from ldaspec.fitting.frozen import FrozenRule
from ldaspec.results.recorder import Recorder


def record_validation(
    sheet: Scoresheet, dataset: Dataset, rule: FrozenRule, executor: Executor, record: Recorder
) -> None:
    tallier = Tallier(
        len(dataset.labels),
        dataset.subjects,
        dataset.rows.read,
        counts_steps=True,
        keeps_certainties=bool(sheet.decision.least_posterior),
        positive=sheet.decision.positive,
    )

    def score(block: Block) -> tuple[Mapping[str, Tally], int] | None:
        batch = block.batches[0]
        able = batch.used
        if rule.available:  # the rows that every method can classify, so that all are compared on the same ones
            able = np.logical_and.reduce(
                [batch.kept, batch.group >= 0, *(rule.can_classify(one, batch) for one in rule.classifiers)]
            )
            able &= (block.weights > 0) & (True if block.subject is None else block.subject >= 0)
        block = Block.of(batch, rule.numbers(batch, able)).where(able)
        if not len(block):
            return None
        outcomes = {one.method.name: rule.classify(one, block.x, detailed=False).outcome for one in rule.classifiers}
        return tallier(block, outcomes), len(block)

    tallies, classified = all_rows(dataset, executor).scan(score) or ({}, 0)
    record.note(*dataset.notices)
    record_performance(tallies, sheet, rule.classifiers, record)
    for classifier in rule.classifiers:
        of_method = record.of(classifier.method.name, sheet.name)
        of_method.several("M.E", unclassified=dataset.rows.read - classified)
        if not classified:
            lacking = "is both labelled and complete" if dataset.partitions else "belongs to this part"
            of_method.unavailable("M.E", "The validation", Undefined(f"no row of its file {lacking}"), "warning")
