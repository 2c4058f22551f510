"""`distances` and `mantel`: between the groups' means, or between rows."""

from collections import Counter

import numpy as np

from ldaspec import limits
from ldaspec.arrays import Floats
from ldaspec.data.dataset import InputFile
from ldaspec.data.square import read_square
from ldaspec.engine.rows import Advance, Rows
from ldaspec.errors import Undefined, mistake
from ldaspec.fitting.fit import Prepared
from ldaspec.language.statements.distances import Distances, Mantel
from ldaspec.results.exhibits import Dendrogram
from ldaspec.results.recorder import Recorder
from ldaspec.stats.inference.effect_sizes import d2_limits
from ldaspec.stats.inference.hypotheses import hotelling
from ldaspec.stats.inference.mantel import MantelPermutations
from ldaspec.stats.linkage import linkage
from ldaspec.stats.matrices import squared_distances
from ldaspec.syntax.values import File
from ldaspec.wording import quoted


class _Points:
    """The groups' means or the rows, in the data's columns."""

    def __init__(self, settings: Distances, main: Prepared, used: Rows, rows: int) -> None:
        self.settings, self.main = settings, main
        if settings.between == "groups":
            self.labels, self.x = list(main.view.setup.groups), main.view.summary.means
            return
        fix = "keep fewer rows with `where`, or write `distances none`"
        if rows > limits.DISTANCE_ROWS:
            reason = f"distances between rows are limited to {limits.DISTANCE_ROWS:,} rows, and there are {rows:,}"
            raise mistake(reason, settings.span, help=fix) if settings.span else Undefined(reason)
        pieces = list(used.stream(lambda block: (block.ids(np.arange(len(block))), block.x)))
        self.labels, self.x = [str(label) for ids, _ in pieces for label in ids], np.concatenate([x for _, x in pieces])

    def distances(self, measure: str) -> Floats:
        main = self.main
        if measure == "mahalanobis":
            model = main.require_linear().model
            centred = model.features.apply(self.x) - model.rule.centre
            return squared_distances(model.rule.covariance.whiten(centred.T).T)
        if not len(main.features):
            raise Undefined("the rule has no predictor")
        x, summary = main.features.apply(self.x), main.features.summarize(main.view.summary)
        if measure == "penrose":
            return squared_distances(x / summary.pooled_sd) / len(main.features)
        return np.sqrt(squared_distances(x / summary.total_sd if main.view.training(main.features).standardize else x))


def record_distances(
    settings: Distances,
    mantel: Mantel | None,
    main: Prepared,
    used: Rows,
    rows: int,
    record: Recorder,
    advance: Advance,
) -> list[InputFile]:
    """`used` has so many `rows`, any excluded outliers among them. Returns the files that it read."""
    with record.attempt("distances", "The distances between rows", "warning"):
        points = _Points(settings, main, used, rows)
        for measure in settings.measures:
            with record.attempt(f"distances.{measure}", f"The {measure.capitalize()} distance"):
                _record_measure(points, measure, record)
        return _record_mantel(mantel, points, record, advance) if mantel else []
    return []


def _record_measure(points: _Points, measure: str, record: Recorder) -> None:
    settings, labels, distances = points.settings, points.labels, points.distances(measure)
    record.table(f"distances.{measure}", labels, distances, labels)
    if measure == "mahalanobis" and settings.between == "groups":
        f, p = hotelling(distances, points.main.linear_fit()[1])
        record.table("distances.f", labels, f, labels)
        record.table("distances.p", labels, p, labels)
        if len(labels) <= limits.INTERVAL_GROUPS:
            pairs, ends = np.triu_indices(len(labels), 1), np.zeros((2, *f.shape))
            ends[:, *pairs] = d2_limits(f[pairs], points.main.linear_fit()[1], distances[pairs])
            for name, end in zip(("low", "high"), ends, strict=True):
                record.table(f"distances.mahalanobis_{name}", labels, end + end.T, labels)
    if record.exhibits.dendrogram is None and len(labels) > 1:
        merges = linkage(np.sqrt(distances) if measure == "mahalanobis" else distances, settings.linkage)
        record.table("distances.linkage", range(1, len(labels)), merges[:, 2:])
        record.exhibits.dendrogram = Dendrogram(labels, merges)


def _record_mantel(mantel: Mantel, points: _Points, record: Recorder, advance: Advance) -> list[InputFile]:
    files = []
    with record.attempt("mantel", "Mantel's test", "warning"):
        matrices = []
        for source in (mantel.first, mantel.second):
            if isinstance(source, File):
                labels, matrix, file = read_square(source)
                files.append(file)
                matrices.append(_in_order(matrix, labels, points.labels, source))
            else:
                matrices.append(points.distances(source))
        if len(points.labels) < 3:
            raise Undefined("it needs at least three groups or rows")
        pairs = np.triu_indices(len(points.labels), 1)
        if any(np.ptp(matrix[pairs]) <= 1e-12 * np.abs(matrix[pairs]).max() for matrix in matrices):
            raise Undefined("all the distances in one of its matrices are equal")
        view = points.main.view
        orders = MantelPermutations(matrices[0], matrices[1], mantel.permutations, view.setup.seed)
        test = orders.test(view.rows.local.map(orders.correlations, orders.tasks()), advance)
        for name, value in vars(test).items():
            record.value(f"mantel.{name}", value)
    return files


def _in_order(matrix: Floats, labels: list[str], wanted: list[str], source: File) -> Floats:
    if repeated := [label for label, count in Counter(wanted).items() if count > 1]:
        reason = f"{source.written} is matched by label, but several rows have the id {quoted(repeated, most=5)}"
        raise mistake(reason, source.span, help="give `id` a column whose values are all different")
    if absent := sorted(set(wanted) - set(labels)):
        reason = f"{source.written} has no row for {quoted(absent, most=8)}"
        raise mistake(
            reason, source.span, help=f"its labels are {quoted(labels, most=8)}; they have to match the data's"
        )
    position = {label: index for index, label in enumerate(labels)}
    order = [position[label] for label in wanted]
    return matrix[np.ix_(order, order)]
