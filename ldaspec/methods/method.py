"""What a method declares about itself. Everything else asks these questions, and never which method it is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from ldaspec import limits
from ldaspec.citations import Work
from ldaspec.immutable import immutable
from ldaspec.syntax import kinds
from ldaspec.syntax.settings import Setting, option
from ldaspec.syntax.signatures import Signature
from ldaspec.syntax.spelling import format_call
from ldaspec.syntax.values import ColumnList

if TYPE_CHECKING:
    from ldaspec.arrays import Floats
    from ldaspec.rules.rule import Rule
    from ldaspec.rules.training import Training
else:  # the methods name these in annotations, and `check` must not import NumPy for that
    Floats = Rule = Training = object

# One of the settings that tuning chooses among: a value for each option that is left open.
Candidate = Mapping[str, Any]


@immutable(kw_only=True)
class Method(Setting, ABC):
    """A classifier as a spec asks for it. A subclass's own fields are its options, in specs and in saved rules."""

    kind: ClassVar[str]  # its keyword
    doc: ClassVar[str]
    example: ClassVar[str] = ""
    title: ClassVar[str]  # in full, as it follows "classified by"
    short_title: ClassVar[str]
    source: ClassVar[Work | None] = None  # cited after its title
    library: ClassVar[Work | None] = None  # if scikit-learn fits it
    other_works: ClassVar[tuple[Work, ...]] = ()  # those that `details` may cite

    fitted: ClassVar[bool] = True  # or else the spec states its rule, which has no posteriors
    is_learner: ClassVar[bool] = False  # it holds all the rows, and its probabilities come from no formula
    can_be_saved: ClassVar[bool] = False
    is_linear: ClassVar[bool] = False  # its rule has a `log_odds_line`, and so can be saved as formulas
    # It has a normal distribution for each group, and so can classify a case on just some of its predictors.
    gaussian: ClassVar[bool] = False
    needs_group_covariances: ClassVar[bool] = False
    depends_on_scale: ClassVar[bool] = False  # so that `standardize` matters
    uses_seed: ClassVar[bool] = False
    gains_from_threads: ClassVar[bool] = False  # even on small data, since it is fitted in compiled code

    alias: str | None = option(
        kinds.IDENTIFIER, "Replaces the method's kind in the names of its results.", None, name="name"
    )
    predictors: ColumnList | None = option(kinds.COLUMNS, "This method's own predictors, in place of the spec's.", None)

    @classmethod
    def signature(cls) -> Signature:
        return Signature(cls.kind, cls.doc, cls.example or cls.kind, cls.positional(), cls.options())

    def spelt(self) -> str:
        return format_call(self.kind, super().spelt())

    @property
    def name(self) -> str:
        return self.alias or self.kind

    @abstractmethod
    def fit(self, training: Training) -> Rule: ...

    @property
    def open_options(self) -> tuple[str, ...]:
        """Those that tuning has to settle before `fit`. A method that has any also has `candidates` and `try_out`."""
        return ()

    def candidates(self, training: Training) -> Sequence[Candidate]:
        """The settings to choose among, simplest first."""
        raise NotImplementedError

    def try_out(self, candidates: Sequence[Candidate], training: Training, x: Floats) -> Floats:
        """The log-likelihoods of these rows, as candidates × groups × rows; NaN for one that can't be fitted."""
        raise NotImplementedError

    @property
    def judging_pooling(self) -> float:
        """A Gaussian rule chooses its number of components. This is that rule's weight on the pooled matrix."""
        return 1.0

    @property
    def plain(self) -> bool:
        """Whether it is textbook LDA or QDA, whose leave-one-out has a closed form and whose fits can be stacked."""
        return False

    @property
    def needs_full_rank(self) -> bool:
        return False

    @property
    def passes(self) -> int | None:
        """How often a fit reads the rows, beyond their moments. None if it goes on until it converges."""
        return 0 if self.most_rows is None else 1

    @property
    def most_rows(self) -> int | None:
        """Its limit, if it holds every row in memory at once."""
        return None

    @property
    def probability_cutoff(self) -> float | None:
        """If it decides between two groups by its fitted probability, and not by priors and costs."""
        return None

    @property
    def learned_settings(self) -> tuple[str, ...]:
        """What it estimates besides the rule itself, as in "the whole rule, including the shrinkage"."""
        return ()

    def works(self) -> list[Work]:
        return [work for work in (self.source, self.library, *self.other_works) if work]

    def title_for(self, groups: int) -> str:
        return self.title

    def details(self) -> list[str]:
        """Its settings, as phrases that follow "with" in the Methods section."""
        return []


SCIKIT_LEARN = Work("Pedregosa et al.", "Pedregosa, F., Varoquaux, G., Gramfort, A., et al.", 2011,
    "Scikit-learn: Machine learning in Python", "Journal of Machine Learning Research, 12", "2825–2830")  # fmt: skip


class Learner(Method):
    """A method that is fitted to all the rows at once, usually by scikit-learn."""

    library: ClassVar[Work | None] = SCIKIT_LEARN
    is_learner = uses_seed = True
    judging_pooling = 0.5  # it may go by the groups' spreads as well as by their means

    @property
    def most_rows(self) -> int:
        return limits.HELD_ROWS


class Unfitted(Method):
    """Stands in for a method in folds that need only what is prepared for it."""

    kind = "unfitted"

    def fit(self, training: Training) -> Rule:
        from ldaspec.rules.rule import PriorRule

        return PriorRule(training.summary.counts)
