"""Finds rows of a `validate` file that the rule was fitted to, and on which it can't be tested."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ldaspec.arrays import Ints
from ldaspec.data.dataset import Dataset
from ldaspec.data.survey.sample import RowSample, Sampling, lowest, sample_size
from ldaspec.data.suspicions.coincidence import beyond_chance, distinct_ranks, twin_chances
from ldaspec.data.suspicions.suspicion import Suspicion
from ldaspec.engine.blocks import Block
from ldaspec.engine.rows import Rows
from ldaspec.engine.sources import Batch, Executor
from ldaspec.errors import Diagnostic
from ldaspec.language.statements.sources import Validate
from ldaspec.results.notices import notice
from ldaspec.stats.shuffle import row_hashes
from ldaspec.wording import counted, verb

# How much more often rows may coincide than they would if their columns were independent.
_DEPENDENCE = 100


def fitted_rows(
    validate: Validate, new: Dataset, training: Dataset, columns: Sequence[int], executor: Executor
) -> Iterator[Suspicion]:
    """Looks up a sample of the new rows among all the fitted ones, by their group and the rule's `columns`."""
    if not new.rows.used or not columns:
        return
    size = sample_size(len(columns))

    def passed(dataset: Dataset, wanted: RowSample | None) -> tuple[RowSample, Ints]:
        """A sample of the dataset, and how many of its rows equal each of those that are `wanted`."""
        sampling, keys = Sampling(size), np.empty(0, np.uint64) if wanted is None else wanted.key

        def read(block: Block) -> tuple[RowSample, Ints]:
            x = block.x[:, columns]
            content = row_hashes(x)
            key = RowSample.keys(content, content, block.group)
            at = lowest(key, np.arange(len(x)), size)
            sample = RowSample.of(key[at], content[at], block.group[at], block.group[at], block.row[at], x[at], size)
            return sample, np.searchsorted(keys, key[np.isin(key, keys)])

        twins = np.zeros(len(keys), int)
        for sample, met in Rows.of(dataset.partitions, _used, executor, 0).stream(read):
            sampling.add(sample)
            np.add.at(twins, met, 1)
        return sampling.sample(), twins

    tested, _ = passed(new, None)
    fitted, twins = passed(training, tested)
    if twins.any() and beyond_chance(int(np.count_nonzero(twins == 1)), _chance(fitted, training) * tested.count.sum()):
        rows = round(tested.count[twins > 0].sum() / tested.count.sum() * new.rows.used)
        exact, place = tested.count.sum() == new.rows.used, _place(new, tested.first[twins == 1].min())
        yield _suspicion(validate, rows, new.rows.used, exact, place)


def _chance(fitted: RowSample, training: Dataset) -> float:
    """With a margin, how likely a fresh row is to equal one that was fitted just once.

    That happens as often as fitted rows come in pairs (Good and Turing). Where none do, it is still unsure how rare
    such a pair is, unless the columns have so many values that it has to be very rare.
    """
    rows, ranks = fitted.count.sum(), distinct_ranks(fitted.x)
    independent = twin_chances(ranks, fitted.group)[1].sum() * training.rows.used / rows
    unseen = min(4 / rows, _DEPENDENCE * independent / np.count_nonzero(training.group_rows))
    return float(4 * np.count_nonzero(fitted.count == 2) / rows + unseen)


def fitted_file(validate: Validate, new: Dataset, training: Sequence[Mapping[str, object]]) -> Iterator[Suspicion]:
    """A saved rule knows only the hash and the row count of each of its `training` files."""
    known = [(file["sha256"], file["rows"]) for file in training]
    same = [file for file in new.files if (file.sha256, file.rows) in known]
    if same and not new.rows.filtered and validate.source.sheet is None:
        rows = round(sum(file.rows for file in same) / new.rows.read * new.rows.used)
        yield _suspicion(validate, rows, new.rows.used, False, f"those of {same[0].version.written}")


def _used(batch: Batch) -> Block:
    return Block.of(batch, batch.x).where(batch.used)


def _place(dataset: Dataset, row: int) -> str:
    batches = (batch for partition in dataset.partitions for batch in partition.batches())
    return next(batch.locate(int(np.searchsorted(batch.row, row))) for batch in batches if batch.row[-1] >= row)


def _suspicion(validate: Validate, rows: int, used: int, exact: bool, place: str) -> Suspicion:
    file = validate.source.file
    mistake = Diagnostic(
        f"{_were_fitted(file.written, rows, used, exact)}, such as {place}",
        file.span,
        "a rule does better on its own rows than on new ones",
        "remove them from one of the files; if they are separate cases, or you mean to score the fitted rows",
    )
    return Suspicion(_fitted_rows(file.written, rows, used, exact).on(f"M.{validate.name}"), mistake)


def _were_fitted(file: str, rows: int, used: int, exact: bool) -> str:
    also = f"{verb(rows, 'is', 'are')} also in the training data"
    return f"of the {counted(used, 'row')} scored in {file}, {'' if exact else 'about '}{rows:,} {also}"


@notice("fitted_rows")
def _fitted_rows(file: str, rows: int, used: int, exact: bool) -> str:
    return (
        f"O{_were_fitted(file, rows, used, exact)[1:]}. A rule does better on the rows that it was fitted to, so this "
        "validation overstates its accuracy."
    )
