"""Builds a `Spec` from checked statements, and fills in every default."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from ldaspec.errors import LdaspecError
from ldaspec.language import settings
from ldaspec.language.compose import Composition
from ldaspec.language.derived import in_dependency_order
from ldaspec.language.spec import Derive, Distances, Method, Outliers, Report, Scheme, Spec
from ldaspec.syntax.signatures import Bound

_Reader = Callable[[Bound], Any]

# For each keyword, the field of `Spec` that it sets, and how.
_SINGLE: dict[str, tuple[str, _Reader]] = {
    "title": ("title", lambda bound: bound["text"]),
    "author": ("author", lambda bound: bound["text"]),
    "data": ("data", settings.source),
    "use": ("use", lambda bound: bound["file"]),
    "id": ("id", lambda bound: bound["column"]),
    "group": ("group", settings.group),
    "subject": ("subject", lambda bound: bound["column"]),
    "predictors": ("predictors", settings.predictors),
    "missing": ("missing", lambda bound: bound["policy"]),
    "weights": ("weights", lambda bound: bound["column"]),
    "transform": ("transforms", settings.transforms),
    "standardize": ("standardize", lambda bound: bound["answer"] == "yes"),
    "method": ("methods", settings.methods),
    "priors": ("priors", settings.priors),
    "assign": ("assign", settings.assign),
    "select": ("select", settings.select),
    "canonical": ("flip", settings.flip),
    "mantel": ("mantel", settings.mantel),
    "save": ("save", lambda bound: bound["file"]),
    "seed": ("seed", lambda bound: bound["number"]),
    "export": ("exports", lambda bound: bound["files"]),
}
_REPEATED: dict[str, tuple[str, _Reader]] = {
    "note": ("notes", settings.note),
    "label": ("labels", lambda bound: bound.pairs[0]),
    "derive": ("derives", lambda bound: Derive(*bound.pairs[0], span=bound.span)),
    "where": ("filters", lambda bound: bound["condition"]),
    "cost": ("costs", settings.cost),
    "validate": ("validations", settings.validation),
    "predict": ("predictions", settings.prediction),
    "expect": ("expectations", lambda bound: bound["condition"]),
    "plot": ("plots", settings.plot),
}


class Binder:
    """A statement with a mistake is left out of the spec, and noted in the composition."""

    def __init__(self, composition: Composition) -> None:
        self.composition = composition
        self.statements: dict[str, list[Bound]] = defaultdict(list)
        for entry in composition.entries:
            self.statements[entry.bound.name].append(entry.bound)

    def spec(self, path: Path | None) -> Spec:
        entries = self.composition.entries
        fields = {name: value for keyword, (name, read) in _SINGLE.items() for value in self._read(keyword, read)}
        fields |= {name: tuple(self._read(keyword, read)) for keyword, (name, read) in _REPEATED.items()}
        named_after = path or (fields["data"].file.path if "data" in fields else None)
        fields.setdefault("title", named_after.stem if named_after else "Discriminant analysis")
        fields["derives"], cycles = in_dependency_order(fields["derives"])
        self.composition.mistakes.extend(cycles)
        spec = Spec(
            path=path,
            included=tuple(self.composition.included),
            reports=self._reports(path),
            places={entry.bound.name: entry.bound.span for entry in reversed(entries)},
            **fields,
        )
        if spec.use:
            return replace(spec, methods=(), distances=Distances(()), outliers=Outliers("none"))
        spec = self._with_descriptions(spec)
        if spec.group or "group" in self.composition.broken:
            spec = replace(spec, methods=spec.methods or (Method(),))
            spec = replace(spec, schemes=self._schemes(spec))
        return spec

    def _read(self, keyword: str, read: _Reader) -> list[Any]:
        values = []
        for bound in self.statements[keyword]:
            try:
                values.append(read(bound))
            except LdaspecError as error:
                self.composition.mistakes.extend(error.diagnostics)
                self.composition.broken.add(keyword)
        return values

    def _read_over(self, keyword: str, read: Callable[..., Any], default: Any) -> list[Any]:
        """For statements that change parts of a `default`, which stands as it is without them."""
        return self._read(keyword, partial(read, default=default)) or [default]

    def _reports(self, path: Path | None) -> tuple[Report, ...]:
        named = self._read("report", partial(settings.reports, path=path))
        defaults = map(Report, settings.default_report_files(path))
        return tuple(chain.from_iterable(named)) or tuple(defaults)

    def _with_descriptions(self, spec: Spec) -> Spec:
        """Distances and outliers, whose defaults depend on whether there are groups."""
        distances = Distances() if spec.group else Distances(("euclidean",), "rows")
        outliers = Outliers() if spec.group else Outliers(centre="overall")
        return replace(
            spec,
            distances=self._read_over("distances", settings.distances, distances)[0],
            outliers=self._read_over("outliers", settings.outliers, outliers)[0],
        )

    def _schemes(self, spec: Spec) -> tuple[Scheme, ...]:
        default = Scheme("loo" if spec.plain else "kfold")
        schemes = self._read_over("cv", settings.scheme, default)
        if None in schemes and len(schemes) > 1:
            span = next(bound.span for bound in self.statements["cv"] if bound.get("scheme") == "none")
            self.composition.mistakes.add("`cv none` can't go with another `cv`", span, "remove this")
        return tuple(filter(None, schemes))
