"""`knn`: nearest-neighbour classification."""

from collections.abc import Sequence
from typing import Literal

from ldaspec import limits
from ldaspec.errors import Undefined
from ldaspec.immutable import immutable
from ldaspec.methods.method import Candidate, Floats, Learner, Rule, Training
from ldaspec.syntax import kinds
from ldaspec.syntax.settings import argument
from ldaspec.wording import counted, some

_TRIED = (101, 71, 51, 35, 25, 19, 15, 11, 9, 7, 5, 3, 1)


@immutable(kw_only=True)
class Knn(Learner):
    kind = "knn"
    doc = "The vote of the nearest neighbours."
    example = "knn(5)"
    title, short_title = "nearest-neighbour classification", "nearest neighbours"
    library = None
    depends_on_scale = gains_from_threads = True

    k: int | Literal["auto"] = argument(
        kinds.or_word(kinds.whole(1, limits.HELD_ROWS), "auto"), "How many neighbours vote; `auto` tunes it.", 5
    )

    def fit(self, training: Training) -> Rule:
        from ldaspec.rules.neighbours import NeighbourRule

        assert self.k != "auto"
        if self.k > training.summary.cases:
            reason = f"`knn({self.k})` has only {counted(training.summary.cases, 'row')} to look among"
            raise Undefined(reason, "ask for fewer neighbours, as in `knn(3)`", "method")
        return NeighbourRule.fit(training, self.k)

    @property
    def open_options(self) -> tuple[str, ...]:
        return ("k",) if self.k == "auto" else ()

    def candidates(self, training: Training) -> Sequence[Candidate]:
        return [{"k": k} for k in _TRIED if k <= max(training.summary.cases / 3, 1)]

    def try_out(self, candidates: Sequence[Candidate], training: Training, x: Floats) -> Floats:
        from ldaspec.rules.neighbours import NeighbourRule

        sizes = [min(candidate["k"], int(training.summary.cases)) for candidate in candidates]
        return NeighbourRule.fit(training, max(sizes)).log_likelihoods(sizes, x)

    def details(self) -> list[str]:
        return [] if self.k == "auto" else [some(self.k, "neighbour")]
