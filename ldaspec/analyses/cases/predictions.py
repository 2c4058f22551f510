"""`M.predictions`, `M.new` and `M.unlabelled`: cases whose group is not known."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import special

from ldaspec.analyses.cases.casebook import ListedCase
from ldaspec.analyses.cases.drift import DriftSurvey, Surveyed, record_drift
from ldaspec.analyses.cases.tables import Cases, all_rows, new_cases, record_listed, status_of, with_copies
from ldaspec.analyses.verdict import LEVEL
from ldaspec.arrays import Floats, Ints
from ldaspec.data.dataset import Dataset
from ldaspec.engine.blocks import Block
from ldaspec.engine.rows import Advance, Rows, merge
from ldaspec.engine.sources import Executor
from ldaspec.engine.streams import Stream
from ldaspec.fitting.classifier import FittedMethod
from ldaspec.fitting.frozen import FrozenRule
from ldaspec.immutable import immutable
from ldaspec.limits import LISTED_CASES
from ldaspec.results.notices import notice
from ldaspec.results.recorder import Recorder
from ldaspec.stats.matrices import take_rows
from ldaspec.wording import counted, named_cases, verb

# Takes the main method's case tables as they come, and the number of their rows.
CaseSink = Callable[[Stream[pa.Table], int], None]


@immutable
class _Summary:
    """Some new cases, summed up."""

    counts: Mapping[str, Ints]  # for each method: groups × the statuses assigned, undetermined and atypical
    listed: Mapping[str, list[dict[str, Any]]]  # for each method: the first cases' records
    numbers: list[tuple[Floats, Floats]]  # of each listed case, as read and after transforms
    drift: Surveyed | None

    def merge(self, later: "_Summary") -> "_Summary":
        return _Summary(**merge(vars(self), vars(later)))


def record_predictions(
    datasets: Sequence[Dataset],
    rule: FrozenRule,
    executor: Executor,
    seed: int,
    record: Recorder,
    advance: Advance,
    sink: CaseSink | None = None,
) -> list[ListedCase]:
    """Returns the cases that are listed. With a `sink`, the one pass gives every case's columns too."""
    summary = _Summary({}, {}, [], None)
    sizes = [dataset.rows.read - dataset.rows.filtered for dataset in datasets]  # fewer than were read, in a part
    read, earlier, drift = 0, 0, DriftSurvey.of(rule, sum(sizes), seed)
    for dataset, size in zip(datasets, sizes, strict=True):
        record.note(*dataset.notices)
        unlisted = _row_after(dataset, LISTED_CASES - read)
        summarize = partial(_summarize, rule, earlier, unlisted, drift if dataset.is_batch else None)
        rows = all_rows(dataset, executor)
        summary = merge(summary, _poured(rows, rule, summarize, sink, size) if sink else rows.scan(summarize, advance))
        read, earlier = read + size, earlier + dataset.rows.read
    if not read:
        return []
    for classifier in rule.classifiers:
        name = classifier.method.name
        counts, of_method = summary.counts[name], record.of(name)
        assigned, undetermined, atypical = counts.sum(axis=0)
        record_listed("M.predictions", summary.listed[name], of_method)
        of_method.several(
            "M.new",
            n=read,
            assigned=assigned,
            undetermined=undetermined,
            atypical=atypical,
            incomplete=read - counts.sum(),
        )
        of_method.value("M.new.coverage", assigned / read)
        of_method.table("M.new.by_group", rule.layout.groups, np.column_stack([counts.sum(axis=1), counts]))
    main = rule.classifiers[0]
    counts, listed = summary.counts[main.method.name], summary.listed[main.method.name]
    _note_atypical(main, int(counts[:, 2].sum()), int(counts.sum()), listed, "new case", record)
    if summary.drift:
        record_drift(summary.drift, rule, record)
    pairs = enumerate(zip(listed[:LISTED_CASES], summary.numbers, strict=False))
    return [ListedCase("predictions", place, case["id"], *numbers) for place, (case, numbers) in pairs]


def _poured(
    rows: Rows, rule: FrozenRule, summarize: Callable[[Block, Cases], _Summary], sink: CaseSink, size: int
) -> _Summary | None:
    """The merged summaries, once the sink has had every table."""
    total = None

    def both(block: Block) -> tuple[_Summary, pa.Table]:
        cases = new_cases(rule, rule.classifiers[0], block.batches[0], np.arange(len(block)))
        return summarize(block, cases), with_copies(cases.arrow(), block.batches[0])

    def add(summary: _Summary) -> None:
        nonlocal total
        total = merge(total, summary)

    sink(rows.stream(both).tapped(add), size)
    return total


def _row_after(dataset: Dataset, count: int) -> int:
    """The number in the source of the row that follows the dataset's first so many."""
    if not dataset.rows.filtered or count <= 0:
        return count
    rows = (row for partition in dataset.partitions for batch in partition.batches() for row in batch.row.tolist())
    return next(islice(rows, count, None), dataset.rows.read)


def _summarize(
    rule: FrozenRule, earlier: int, unlisted: int, drift: DriftSurvey | None, block: Block, known: Cases | None = None
) -> _Summary:
    """A block's summary, which lists the rows before row `unlisted`. `earlier` rows came from other sources.

    The main method's cases may be `known` already.
    """
    batch, groups = block.batches[0], len(rule.layout.groups)
    x = rule.numbers(batch, np.ones(len(block), dtype=bool))
    to_list = np.flatnonzero(block.row < unlisted)
    counts, listed, surveyed = {}, {}, None
    for classifier in rule.classifiers:
        name, is_main = classifier.method.name, classifier is rule.classifiers[0]
        able = rule.can_classify(classifier, batch)
        classified = x if able.all() else take_rows(x, np.flatnonzero(able))
        if known and is_main:
            predicted, status = known.columns["predicted"][able], known.columns["status"][able]
        else:
            outcome = rule.classify(classifier, classified, detailed=False).outcome
            predicted, status = outcome.predicted, status_of(outcome, classifier.decision)
        counts[name] = np.bincount(predicted * 3 + status, minlength=3 * groups).reshape(groups, 3)
        listed[name] = new_cases(rule, classifier, batch, to_list).records() if len(to_list) else []
        for row, case in zip((block.row[to_list] + 1).tolist(), listed[name], strict=True):
            # Cases that have no id of their own are numbered on from the sources before.
            if earlier and not rule.layout.id_column and case["id"] == str(row):
                case["id"] = str(row + earlier)
        if drift and is_main and len(classifier.model.features):
            surveyed = drift(classified, predicted, block.row[able] + earlier)
    return _Summary(counts, listed, list(zip(block.x[to_list], x[to_list], strict=True)), surveyed)


def record_unlabelled(dataset: Dataset, rule: FrozenRule, executor: Executor, record: Recorder) -> list[ListedCase]:
    """Rows of the training data that were classified but not fitted. Returns those listed that have no label."""
    main = rule.classifiers[0]

    def listed(block: Block) -> list[tuple[dict[str, Any], tuple[Floats, Floats] | None]]:
        batch = block.batches[0]
        able = ~batch.used & rule.can_classify_training(batch)
        if not len(rows := np.flatnonzero(able)[:LISTED_CASES]):
            return []
        numbers = zip(block.x[rows], rule.numbers(batch, able)[rows], strict=True)
        unlabelled = (pair if group < 0 else None for pair, group in zip(numbers, batch.group[rows], strict=True))
        return list(zip(new_cases(rule, main, batch, rows).records(), unlabelled, strict=True))

    cases: list[dict[str, Any]] = []
    unknowns: list[ListedCase] = []
    if dataset.rows.unlabelled or (rule.available and dataset.rows.incomplete):
        for case, numbers in islice(chain.from_iterable(all_rows(dataset, executor).stream(listed)), LISTED_CASES):
            unknowns += [ListedCase("unlabelled", len(cases), case["id"], *numbers)] if numbers else []
            cases.append(case)
    record_listed("M.unlabelled", cases, record.of(main.method.name))
    statuses = [case["status"] for case in cases[:LISTED_CASES]]
    _note_atypical(main, statuses.count("atypical"), len(statuses), cases, "listed unlabelled row", record)
    return unknowns


def _note_atypical(
    main: FittedMethod, count: int, classified: int, cases: list[dict[str, Any]], noun: str, record: Recorder
) -> None:
    """Some members are atypical by chance, so only an excess is a warning."""
    if count:
        share = main.typicality.most_atypical(main.decision.least_typicality)
        excess = special.betainc(count, classified - count + 1, share) < LEVEL
        first = [case["id"] for case in cases if case["status"] == "atypical"][:5]
        record.note(_atypical(count, first, noun).warning_if(excess))


@notice("atypical")
def _atypical(count: int, first: Sequence[str], noun: str) -> str:
    which = f" ({'among them ' if count > 5 else ''}{named_cases(first, noun.split()[-1])})" if first else ""
    return (
        f"{counted(count, noun)}{which} {verb(count, 'is', 'are')} atypical of every group. "
        "Such a case may belong to none of them, whatever its posterior says. "
        "Check its measurements before you accept its group."
    )
