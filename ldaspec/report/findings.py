"""A run's results as the report's sentences, tables and figures read them and name them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any

from ldaspec.analyses.result_set import ResultSet
from ldaspec.language.statements.crossvalidation import Scheme
from ldaspec.methods.registry import METHODS
from ldaspec.report.text.markup import NO_BREAK, P, italic, unbroken
from ldaspec.report.text.numbers import Style, count, interval_decimals, percent, setting
from ldaspec.report.text.phrases import capitalized, equals
from ldaspec.results.catalogue import CONSTANT
from ldaspec.results.notices import Notice
from ldaspec.wording import listed

LEVEL = 0.05


@dataclass(frozen=True)
class Evaluation:
    """One way of scoring the rules. `heading` suits a table's column, and `phrase` a sentence."""

    name: str
    kind: str  # training, cv or validation
    heading: str
    phrase: str


class Findings:
    def __init__(self, results: ResultSet, style: Style | None = None) -> None:
        self.results = results
        self.spec = results.spec
        self.style = style or Style()
        self.groups = list(results.groups) if "groups" in results.tables else []
        self.main = self.spec.methods[0].name if self.spec.methods else ""
        self.methods = {method.name: method for method in self.spec.methods}

    def value(self, name: str) -> Any:
        return self.results.values.get(name)

    def table(self, name: str) -> Any:
        """The result, or None. The caller knows what its cells hold."""
        return self.results.tables.get(name)

    def rows(self, name: str) -> list[SimpleNamespace]:
        """A table with fixed column names as records, each with its `label`; none if it is absent."""
        table = self.table(name)
        if table is None:
            return []
        return [
            SimpleNamespace(label=label, **dict(zip(table.columns, values, strict=True)))
            for label, values in zip(table.rows, table.values, strict=True)
        ]

    def notices(self, code: str, *namespaces: str) -> list[Notice]:
        """Those with this code; given namespaces, only those about one of them or something in one."""
        coded = [notice for notice in self.results.notices if notice.code == code]
        prefixes = tuple(f"{name}." for name in namespaces)
        return [one for one in coded if not prefixes or any(f"{name}.".startswith(prefixes) for name in one.about)]

    def valid(self, name: str) -> bool:
        return not self.results.notices_about(name, "not_valid")

    def why_not_valid(self, name: str) -> str:
        return listed(notice.arguments["cause"] for notice in self.results.notices_about(name, "not_valid"))

    @property
    def distance_scale(self) -> str:
        """What Euclidean distances are measured on. Components are not scaled again."""
        values = "standardized values" if self.spec.standardize else "unstandardized values"
        return f"principal components of {values}" if self.spec.pca else values

    @cached_property
    def evaluations(self) -> list[Evaluation]:
        """Those that gave any method an accuracy: training first, then the spec's schemes and files."""
        every = [Evaluation("training", "training", "Apparent", "the training data")]
        for scheme in self.spec.schemes:
            heading = "Held out" if scheme.kind == "holdout" else "Cross-validated"
            named = heading if scheme.name == "cv" else scheme.name
            every.append(Evaluation(scheme.name, "cv", named, self._scheme_phrase(scheme)))
        for file in self.spec.validations:
            heading, noun = ("Controls", "controls") if self.spec.use else ("Validation", "validation data")
            named = heading if file.name == "validation" else file.name
            every.append(
                Evaluation(file.name, "validation", named, f"the {noun} in {PurePath(file.source.file.written).name}")
            )
        return [one for one in every if any(self.scored(method, one.name) for method in self.methods)]

    @cached_property
    def headline(self) -> Evaluation | None:
        """The main method's first honest evaluation, or failing that its apparent one."""
        scored = [one for one in self.evaluations if self.scored(self.main, one.name)]
        return next((one for one in scored if one.kind != "training"), scored[0] if scored else None)

    def evaluation(self, name: str) -> Evaluation | None:
        return next((one for one in self.evaluations if one.name == name), None)

    def scored(self, method: str, evaluation: str) -> bool:
        return self.value(f"{method}.{evaluation}.accuracy") is not None

    def is_repeated(self, evaluation: str) -> bool:
        return any(scheme.name == evaluation and scheme.repeats > 1 for scheme in self.spec.schemes)

    @property
    def groups_alike(self) -> bool:
        """Whether all have the same size and the same prior."""
        return len({(row.n, row.prior) for row in self.rows("groups")}) < 2

    @property
    def final_columns(self) -> set[str]:
        """The rule's predictors, and for an indicator such as `sex=male` also its column."""
        return {part for name in self.value("data.predictors") or [] for part in (name, name.partition("=")[0])}

    def _scheme_phrase(self, scheme: Scheme) -> str:
        if scheme.kind == "loo":
            return f"leave-one-{'subject-' if self.spec.subject else ''}out cross-validation"
        if scheme.kind == "by" and scheme.column:
            return f"leave-one-{self.column(scheme.column.text)}-out cross-validation"
        if scheme.kind == "kfold":
            repeats = f"{scheme.repeats}{NO_BREAK}×{NO_BREAK}" if scheme.repeats > 1 else ""
            return f"{repeats}{scheme.folds}-fold cross-validation"
        if scheme.condition:
            return f"the held-out rows with {scheme.condition.span.text}"
        return f"a {setting(100 * (scheme.share or 0))}% holdout"

    @property
    def group_column(self) -> str:
        return self.label(self.spec.group.column.text) if self.spec.group else "group"

    def label(self, column: str) -> str:
        """A column's display name."""
        labels = self.results.column_labels
        source, is_indicator, level = column.partition("=")
        if column == CONSTANT:
            return "Constant"
        if column not in labels and is_indicator and source in labels:
            return f"{labels[source]} = {level}"
        return labels.get(column, column)

    def column(self, name: str) -> str:
        """A column, named in a sentence."""
        return italic(self.label(name))

    def columns(self, names: list[str], most: int = 5) -> str:
        return listed(map(self.column, names), most=most)

    def group(self, label: str) -> str:
        """A group, named in a sentence."""
        return italic(self.group_heading(label).replace(" = ", f"{NO_BREAK}={NO_BREAK}"))

    def group_heading(self, label: str) -> str:
        """A bare code such as 1 would be taken for a count, so it gets its column's name."""
        return label if any(character.isalpha() for character in label) else f"{self.group_column} = {label}"

    def row(self, label: str) -> str:
        """A row, named in a sentence."""
        return f"{'case' if self.spec.id else 'row'}{NO_BREAK}{label}" if label.isdigit() else italic(label)

    @property
    def id_heading(self) -> str:
        if self.spec.id:
            return capitalized(self.label(self.spec.id.text))
        return "Case" if self.spec.use else "Row"

    def method_name(self, name: str) -> str:
        """Short: `LDA`, `logistic regression`, or the spec's own name for it."""
        method = self.methods.get(name)
        return italic(name) if not method or method.kind != name else method.short_title

    def method_heading(self, name: str) -> str:
        return capitalized(self.method_name(name).removeprefix("the ")) if name in METHODS else name

    def by_method(self, name: str) -> str:
        """` by QDA`, or nothing where there is no other method."""
        return f" by {self.method_name(name)}" if len(self.methods) > 1 else ""

    def method_in_brackets(self, name: str) -> str:
        """` (QDA)`, or nothing where there is no other method."""
        return f" ({self.method_name(name)})" if len(self.methods) > 1 else ""

    def p(self, value: float) -> str:
        """`p = 0.012`, `p < 0.001`."""
        text = self.style.probability(value)
        relation, number = (text[0], text[1:]) if text[0] in "<>" else ("=", text)
        return NO_BREAK.join([P, relation, number])

    def chi2(self, statistic: float, df: float, p: float) -> str:
        return f"{equals(f'χ²({count(df)})', self.style.score(statistic))}, {self.p(p)}"

    def f_test(self, statistic: float, df1: float, df2: float, p: float) -> str:
        symbol = f"{italic('F')}({count(df1)},{NO_BREAK}{count(df2)})"
        return f"{equals(symbol, self.style.score(statistic))}, {self.p(p)}"

    def interval(self, key: str) -> str:
        """`95% CI 22–36%` for the accuracy of `lda.cv`."""
        low, high = self.value(f"{key}.accuracy_low"), self.value(f"{key}.accuracy_high")
        if low is None or high is None:
            return "no interval"
        return f"95%{NO_BREAK}CI{NO_BREAK}{unbroken(self.style.interval(low, high))}"

    def accuracy(self, key: str) -> str:
        """With as many decimals as its interval, so that it can be seen to lie inside."""
        decimals = interval_decimals(self.value(f"{key}.accuracy_low") or 0, self.value(f"{key}.accuracy_high") or 1)
        return percent(self.value(f"{key}.accuracy"), max(decimals, 1))

    def share(self, name: str) -> str:
        return percent(self.value(name))


def source_of(evaluation: Evaluation) -> str:
    """`under leave-one-out cross-validation`, `on the training data`."""
    return f"{'under' if 'cross-validation' in evaluation.phrase else 'on'} {evaluation.phrase}"
