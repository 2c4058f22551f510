"""The list of topics, and where each declares its parts under the names that templates call them by."""

from collections.abc import Callable, Collection
from functools import cached_property
from importlib import import_module
from typing import Generic, Literal, TypeVar, cast, get_args

from ldaspec.citations import Work
from ldaspec.immutable import immutable
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import Grid

# Page 1's facts and the sentences of Methods come in this order.
TOPICS = (
    "overview.parts", "rules.saved",
    "data.rows", "data.weights", "data.values", "data.groups", "data.predictors", "data.transforms", "data.covariates",
    "rules.selection", "rules.subsets", "rules.classifiers", "rules.tuning", "rules.logistic", "rules.decision",
    "rules.confidence", "rules.equation", "rules.functions", "rules.regions",
    "validation.accuracy", "validation.confusion", "validation.coverage", "validation.roc", "validation.comparison",
    "validation.thresholds", "validation.folds", "validation.cases",
    "unknowns.predictions", "unknowns.fragments", "unknowns.case", "unknowns.mixture", "unknowns.drift",
    "separation.factorial", "separation.canonical", "separation.bootstrap", "separation.contributions",
    "separation.distances", "separation.clustering", "separation.effect_sizes",
    "data.outliers", "data.assumptions", "rules.worked",
    "overview.verdict", "overview.summary", "overview.warnings", "overview.manuscript", "overview.cautions",
)  # fmt: skip
_MODULES = [f"{__package__}.{topic}" for topic in TOPICS]
# A run fits rules to groups, or applies a saved rule, or has no groups, or compares the parts of a `split`.
RunKind = Literal["fit", "use", "ungrouped", "split"]
EVERY_RUN = get_args(RunKind)
Product = TypeVar("Product")
Maker = TypeVar("Maker", bound=Callable[..., object])


@immutable
class ReportPart(Generic[Product]):
    """A passage, table or figure, as the function that makes it from the findings and a template's arguments."""

    make: Callable[..., Product | None]
    needs: str
    runs: Collection[RunKind]
    tells: Callable[..., object] | None
    section: str

    def applies(self, f: Findings, *arguments: object) -> bool:
        result, run = self.needs.format(*arguments), "use" if f.spec.use else "fit" if f.groups else "ungrouped"
        if self.section and f.choice.leaves_out(self.section):
            return False
        if f.spec.split:
            return "split" in self.runs
        available = not result or f.table(result) or f.value(result) is not None
        return bool(available) and (not self.runs or run in self.runs)

    def __call__(self, f: Findings, *arguments: object) -> Product | None:
        return self.make(f, *arguments) if self.applies(f, *arguments) else None


class PartRegistry(Generic[Product]):
    """The parts of one kind."""

    def __init__(self) -> None:
        self._parts: dict[str, ReportPart[Product]] = {}

    def add(
        self,
        name: str,
        needs: str = "",
        runs: Collection[RunKind] = (),
        tells: Callable[..., object] | None = None,
        section: str = "",
    ) -> Callable[[Maker], Maker]:
        """The part is left out in other `runs`, or without the result that it `needs`, where `{}` is an argument.

        Without `runs`, it is for any run but the whole of a `split`.

        `tells` takes what the part takes, and says whether it adds anything to the rest of the default report.

        A piece of Methods names the `section` that has its results, and is left out along with that.
        """

        def declare(make: Maker) -> Maker:
            assert name not in self._parts and make.__module__ in _MODULES, "a name is taken, or a topic isn't listed"
            self._parts[name] = ReportPart(cast(Callable[..., Product], make), needs, runs, tells, section)
            return make

        return declare

    @cached_property
    def by_name(self) -> dict[str, ReportPart[Product]]:
        """Those of every topic, in the topics' order."""
        for module in _MODULES:
            import_module(module)
        return dict(sorted(self._parts.items(), key=lambda item: _MODULES.index(item[1].make.__module__)))

    def wanted(self, f: Findings, name: str, *arguments: object) -> bool:
        """Whether the part tells the reader something, or is asked for all the same."""
        part = self.by_name[name]
        if name in f.choice.dropped or not part.applies(f, *arguments):
            return False
        return f.choice.asks_for(name) or not part.tells or bool(part.tells(f, *arguments))

    def made(self, f: Findings) -> dict[str, Product]:
        """Those that have something to show."""
        return {name: product for name, part in self.by_name.items() if (product := part(f))}


PASSAGES, TABLES, FIGURES = PartRegistry[str](), PartRegistry[Grid](), PartRegistry[Picture]()
# Page 1's facts, each under its heading.
FACTS = PartRegistry[str]()
# The two paragraphs of Methods: on the data, the rule and its validation; and on everything else.
RULE_METHODS, OTHER_METHODS = PartRegistry[str](), PartRegistry[str]()
WORKS: set[Work] = set()


def on_request(*_: object) -> bool:
    """The `tells` of a part that the default report has only with `also`."""
    return False


def on_measurements(f: Findings, *_: object) -> bool:
    """The `tells` of a part about the predictors one by one, which means little if they are components."""
    return not (f.spec.projection and f.groups)


def cite(work: Work) -> str:
    """Its citation. A report lists the work among its references if the Methods hold that."""
    WORKS.add(work)
    return work.citation
