"""A run's results as every topic of the report reads them, and the names that its groups, columns and methods go by."""

from collections.abc import Mapping, Set
from functools import cached_property
from pathlib import PurePath
from typing import Literal, NamedTuple, cast

from ldaspec.analyses.result_set import ResultSet
from ldaspec.data.cells.fields import Names
from ldaspec.immutable import immutable
from ldaspec.language.statements.crossvalidation import Scheme
from ldaspec.report.choice import Choice
from ldaspec.report.relabelling import relabelled
from ldaspec.report.text.expressions import ExpressionWording
from ldaspec.report.text.markup import NO_BREAK, abridged, capitalized, italic, plain
from ldaspec.report.text.numbers import Style, setting
from ldaspec.results.catalogue import CONSTANT
from ldaspec.results.notices import Notice
from ldaspec.results.tables import Entry, Table, Value
from ldaspec.syntax.values import Word
from ldaspec.wording import listed, past_of


@immutable
class Row:
    """A row of a table, or the single results of a namespace, with its numbers as attributes.

    One that is undefined or absent is None, which the formatters print as a dash. Arithmetic must rule it out first.
    """

    label: str
    cells: Mapping[str, Entry | Value]

    def __getattr__(self, name: str) -> float:
        return cast(float, self.cells.get(name))

    def text(self, name: str) -> str:
        return str(self.cells.get(name) or "")


class Matrix(NamedTuple):
    """A table of numbers, which are None where undefined. It is false if it has none, as an absent result hasn't."""

    rows: list[str]
    columns: list[str]
    values: list[list[float]]

    def __bool__(self) -> bool:
        return bool(self.rows and self.columns)

    def column(self, name: str) -> list[float]:
        index = self.columns.index(name)
        return [row[index] for row in self.values]

    def pairs(self) -> list[tuple[float, int, int]]:
        """Each number below the diagonal, with its row and column."""
        cells = ((value, row, at) for row, values in enumerate(self.values) for at, value in enumerate(values[:row]))
        return [cell for cell in cells if cell[0] is not None]


@immutable
class Evaluation:
    """One way of scoring the rules. `heading` suits a table's column, and `phrase` a sentence."""

    name: str
    kind: Literal["training", "cv", "validation"]
    heading: str
    phrase: str
    cross_validated: bool = False  # as a holdout is not
    repeated: bool = False

    @property
    def honest(self) -> bool:
        """Whether its cases were outside the fit."""
        return self.kind != "training"

    @property
    def source(self) -> str:
        """`under leave-one-out cross-validation`, `on the training data`."""
        return f"{'under' if self.cross_validated else 'on'} {self.phrase}"

    @property
    def figure_source(self) -> str:
        return plain(self.source) + ("" if self.honest else ", which flatters the rule")


class Findings:
    """The results of one run, with a report's style of numbers and choice of parts. Topics call it `f`.

    Its `results` have the groups under their labels; as they were `recorded`, they have the names of the data.
    For a part inside the report of a whole `split`, `said` has the pieces of Methods that stand there for all.
    """

    def __init__(
        self, results: ResultSet, style: Style | None = None, choice: Choice | None = None, said: Set[str] | None = None
    ) -> None:
        self.recorded, results = results, relabelled(results)
        self.results, self.spec, self.style = results, results.spec, style or Style()
        self.choice = choice or Choice()
        self.said = said
        self.groups = list(results.groups)
        self.methods = {method.name: method for method in self.spec.methods}
        self.main = next(iter(self.methods), "")
        self.data = self.values("data")
        self.predictors = cast(list[str], self.data.cells.get("predictors", []))
        self.candidates = cast(list[str], self.data.cells.get("candidates", []))

    @cached_property
    def parts(self) -> dict[str, "Findings"]:
        return {value: Findings(part, self.style, self.choice) for value, part in self.results.parts.items()}

    def value(self, name: str) -> float | None:
        return cast(float | None, self.results.values.get(name))

    def values(self, *namespace: str) -> Row:
        """The single results under a name such as `box_m`, or `"lda", "cv"`. That name is their label."""
        prefix = ".".join([*namespace, ""])
        cells = {name[len(prefix) :]: value for name, value in self.results.values.items() if name.startswith(prefix)}
        return Row(prefix[:-1], cells)

    def table(self, name: str) -> Matrix:
        table = self.results.tables.get(name) or Table("", [], [], [])
        return Matrix(table.rows, table.columns, cast(list[list[float]], table.values))

    def rows(self, name: str, having: str = "") -> list[Row]:
        """A table's rows, or only those in which the column `having` is defined; none if it is absent."""
        labels, columns, values = self.table(name)
        rows = (Row(label, dict(zip(columns, cells, strict=True))) for label, cells in zip(labels, values, strict=True))
        return [row for row in rows if not having or row.cells[having] is not None]

    def notices(self, code: str, *namespaces: str) -> list[Notice]:
        """Those with this code; given namespaces, only those about one of them or something in one."""
        coded = [notice for notice in self.results.notices if notice.code == code]
        prefixes = tuple(f"{name}." for name in namespaces)
        return [one for one in coded if not prefixes or any(f"{name}.".startswith(prefixes) for name in one.about)]

    def why_not_valid(self, name: str) -> str:
        """Empty for a test that is valid."""
        return listed(notice.arguments["cause"] for notice in self.results.notices_about(name, "not_valid"))

    @cached_property
    def evaluations(self) -> list[Evaluation]:
        """Those that gave any method an accuracy: training first, then the spec's schemes and files."""
        every = [Evaluation("training", "training", "Apparent", "the training data")]
        for scheme in self.spec.schemes:
            crossed = scheme.kind != "holdout"
            heading = ("Cross-validated" if crossed else "Held out") if scheme.name == "cv" else scheme.name
            every.append(Evaluation(scheme.name, "cv", heading, self._phrase(scheme), crossed, scheme.repeats > 1))
        for file in self.spec.validations:
            heading, noun = ("Controls", "controls") if self.spec.use else ("Validation", "validation data")
            heading = heading if file.name == "validation" else file.name
            phrase = f"the {noun} in {PurePath(file.source.file.written).name}"
            if file.source.table is not None:
                phrase = f"the {noun}" if file.name == "validation" else f"the {noun} named {file.name}"
            every.append(Evaluation(file.name, "validation", heading, phrase))
        return [one for one in every if any(self.scored(method, one) for method in self.methods)]

    def evaluation(self, name: str) -> Evaluation | None:
        return next((one for one in self.evaluations if one.name == name), None)

    @property
    def honest_first(self) -> list[Evaluation]:
        return sorted(self.evaluations, key=lambda one: not one.honest)

    @cached_property
    def headline(self) -> Evaluation | None:
        """The main method's first honest evaluation, or failing that its apparent one."""
        return next((one for one in self.honest_first if self.scored(self.main, one)), None)

    def scored(self, method: str, evaluation: Evaluation) -> bool:
        return self.value(f"{method}.{evaluation.name}.accuracy") is not None

    def _phrase(self, scheme: Scheme) -> str:
        if scheme.kind == "loo":
            return f"leave-one-{'subject-' if self.spec.subject else ''}out cross-validation"
        if scheme.kind == "by" and scheme.column:
            return f"leave-one-{self.column(scheme.column.text)}-out cross-validation"
        if scheme.kind == "kfold":
            repeats = f"{scheme.repeats}{NO_BREAK}×{NO_BREAK}" if scheme.repeats > 1 else ""
            return f"{repeats}{scheme.folds}-fold cross-validation"
        if scheme.condition:
            return f"the held-out rows in which {self.in_words.condition(scheme.condition)}"
        return f"a {setting(100 * (scheme.share or 0))}% holdout"

    @property
    def group_columns(self) -> list[str]:
        return list(self.results.factors) or [word.text for word in self.spec.group.columns] if self.spec.group else []

    @property
    def component_noun(self) -> str:
        return "PLS component" if self.spec.projection and self.spec.projection.kind == "pls" else "principal component"

    @property
    def covariates(self) -> str:
        """Those of `adjust`, named in a sentence; empty without it."""
        names = self.table("adjust.slopes").columns
        sources = {column.text.casefold() for column in self.spec.covariates if isinstance(column, Word)}
        whole = (name if name.casefold() in sources else name.partition("=")[0] for name in names)
        return self.columns(list(dict.fromkeys(whole)))

    @property
    def projected(self) -> list[str]:
        """The predictors that components were made of."""
        return self.table("pca.loadings").rows or self.table("pls.weights").rows

    @property
    def group_column(self) -> str:
        return " × ".join(map(self.label, self.group_columns)) or "group"

    def label(self, column: str) -> str:
        """A column's display name."""
        labels = self.results.column_labels
        source, is_indicator, level = column.partition("=")
        if column not in labels and is_indicator and (source in labels or source in self.results.value_labels):
            return abridged(f"{labels.get(source, source)} = {self.value_label(source, level)}")
        return "Constant" if column == CONSTANT else abridged(labels.get(column, column))

    def value_label(self, column: str, value: str) -> str:
        """The display name of one value of a column, which is spelt as the spec has it."""
        labels = self.results.value_labels
        return abridged(labels.get(Names(labels).find(column) or "", {}).get(value, value))

    def level(self, column: str, value: str) -> str:
        """One value of a column, named in a sentence."""
        text = self.value_label(column, value)
        return italic(text if any(map(str.isalpha, text)) else NO_BREAK.join([self.label(column), "=", text]))

    def tense(self, present: str) -> str:
        """The verb of a finding, in the report's tense. What is always true stays in the present, without this."""
        return past_of(present) if self.style.past_tense else present

    def function(self, name: str) -> str:
        """A discriminant function, named in a sentence."""
        return name if self.label(name) == name else self.column(name)

    def column(self, name: str) -> str:
        """A column, named in a sentence."""
        return italic(self.label(name))

    @property
    def in_words(self) -> ExpressionWording:
        return ExpressionWording(self.column, self.value_label)

    def columns(self, names: list[str], most: int = 5) -> str:
        return listed(map(self.column, names), most=most)

    def group(self, label: str) -> str:
        """A group, named in a sentence."""
        return italic(self.group_heading(abridged(label)).replace(" = ", f"{NO_BREAK}={NO_BREAK}"))

    def group_heading(self, label: str) -> str:
        """A bare code such as 1 would be taken for a count, so it gets its column's name."""
        return label if any(character.isalpha() for character in label) else f"{self.group_column} = {label}"

    def row(self, label: str) -> str:
        """A row, named in a sentence."""
        return f"{'case' if self.spec.id else 'row'}{NO_BREAK}{label}" if label.isdigit() else italic(label)

    @property
    def id_heading(self) -> str:
        return capitalized(self.label(self.spec.id.text)) if self.spec.id else "Case" if self.spec.use else "Row"

    def method_name(self, name: str) -> str:
        """Short: `LDA`, `logistic regression`, or the spec's own name for it."""
        method = self.methods.get(name)
        return italic(name) if not method or method.kind != name else method.short_title

    def method_heading(self, name: str) -> str:
        return (
            capitalized(self.method_name(name).removeprefix("the "))
            if name in {one.kind for one in self.spec.methods}
            else name
        )

    def which_method(self, name: str, wording: str = " by {}") -> str:
        """The wording with the method's name in it, or nothing where there is no other method."""
        return wording.format(self.method_name(name)) if len(self.methods) > 1 else ""
