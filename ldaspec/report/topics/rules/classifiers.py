"""Which methods classified the cases."""

from ldaspec.methods.method import Method
from ldaspec.report.findings import Findings
from ldaspec.report.text.phrases import sentences
from ldaspec.wording import counted, listed, some, verb


def _method(f: Findings, method: Method) -> str:
    text, details = method.title_for(len(f.groups)), method.details()
    if method.source and method is next(one for one in f.spec.methods if one.kind == method.kind):
        text += f" {method.source.citation}"
    if method.predictors is not None and (own := f.value(f"{method.name}.predictors")):
        details.append(f"{f.columns(own)} as {verb(len(own), 'its predictor', 'its predictors')}")
    return (
        text
        + (f" with {listed(details)}" if details else "")
        + (f", here called {f.method_name(method.name)}" if method.name != method.kind else "")
    )


def classifier_methods(f: Findings) -> str:
    main, *others = (_method(f, method) for method in f.spec.methods)
    plain = len(others) < 2 or not any(", " in other or " and " in other for other in others)
    rivals = listed(others) if plain else "; ".join(others[:-1]) + "; and " + others[-1]
    library = next((method.library for method in f.spec.methods if method.library), None)
    scaled = f.spec.standardize and not f.spec.pca and any(method.depends_on_scale for method in f.spec.methods)
    return sentences(
        f"Cases were classified by {main}.",
        f"This was compared with {rivals}." if others else "",
        f"Machine-learning classifiers were fitted with scikit-learn {library.citation}"
        f"{', on standardized predictors where scale matters' if scaled else ''}."
        if library
        else "",
    )


def saved_rule_methods(f: Findings) -> str:
    trained = counted(sum(row.n for row in f.rows("groups")), "case")
    predictors = some(len(f.value("data.predictors") or []), "predictor")
    return (
        f"Cases were classified by a saved rule, {_method(f, f.spec.methods[0])}, "
        f"which had been fitted to {trained} in "
        f"{some(len(f.groups), 'group')} on {predictors}. The rule was not refitted."
    )
