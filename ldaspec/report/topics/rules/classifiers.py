"""Which methods classified the cases."""

from typing import cast

from ldaspec.methods.equation import Equation
from ldaspec.methods.method import Method
from ldaspec.report.findings import Findings
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.registry import RULE_METHODS
from ldaspec.report.topics.rules.tuning import as_tuned
from ldaspec.wording import listed, verb


def described(f: Findings, method: Method) -> tuple[str, bool]:
    """A method with its source and settings, and whether that is a list in itself."""
    text, details = method.title_for(len(f.groups)), as_tuned(f, method).details()
    if method.source and method is next(one for one in f.spec.methods if one.kind == method.kind):
        text += f" {method.source.citation}"
    chosen = cast(list[str], f.values(method.name).predictors or []) if method.predictors is not None else []
    if chosen:
        details.append(f"{f.columns(chosen)} as {verb(len(chosen), 'its predictor', 'its predictors')}")
    text += f" with {listed(details)}" if details else ""
    text += f", here called {f.method_name(method.name)}" if method.name != method.kind else ""
    return text, "," in text or len(details) > 1 or len(chosen) > 1


def _as_given(f: Findings, equation: Equation) -> str:
    name = "The equation" + f" {f.method_name(equation.name)}" * (equation.name != equation.kind)
    return f"{name}, which was never refitted, answered {f.in_words.formula(equation.formula)}."


@RULE_METHODS.add("classifiers", runs=["fit"])
def classifier_methods(f: Findings) -> str:
    (main, *others), (_, *compound) = zip(*(described(f, method) for method in f.spec.methods), strict=True)
    rivals = f"{'; '.join(others[:-1])}; and {others[-1]}" if len(others) > 1 and any(compound) else listed(others)
    libraries = {method.short_title: method.library.citation for method in f.spec.methods if method.library}
    scaled = f.spec.standardize and not f.spec.projection and any(method.depends_on_scale for method in f.spec.methods)
    return sentences(
        f"Cases were classified by {main}.",
        f"This was compared with {rivals}." if others else "",
        *(_as_given(f, equation) for equation in f.spec.equations),
        "Predictors were standardized where their scale matters." if scaled else "",
        *(f"The fitting of {listed(libraries)} used scikit-learn {cited}." for cited in set(libraries.values())),
    )
