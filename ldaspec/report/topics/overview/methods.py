"""The Methods paragraphs, for pasting into a paper. They tell only of what was in fact computed."""

from ldaspec.report.findings import Findings
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.data.assumptions import assumption_methods
from ldaspec.report.topics.data.outliers import outlier_methods
from ldaspec.report.topics.data.rows import data_methods
from ldaspec.report.topics.data.transforms import transform_methods
from ldaspec.report.topics.rules.classifiers import classifier_methods, saved_rule_methods
from ldaspec.report.topics.rules.decision import decision_methods
from ldaspec.report.topics.rules.selection import selection_methods
from ldaspec.report.topics.separation.canonical import canonical_methods
from ldaspec.report.topics.separation.distances import distance_methods
from ldaspec.report.topics.unknowns.drift import drift_methods
from ldaspec.report.topics.validation.accuracy import validation_methods
from ldaspec.version import VERSION


def paragraphs(f: Findings) -> list[str]:
    software = f"The analysis was run with ldaspec {f.results.provenance.get('version', VERSION)}"
    software += f" (random seed {f.spec.seed})." if _random(f) else "."
    if f.spec.use:
        return [
            sentences(
                saved_rule_methods(f),
                transform_methods(f),
                decision_methods(f),
                validation_methods(f),
                drift_methods(f),
                software,
            )
        ]
    if not f.groups:
        return [sentences(data_methods(f), transform_methods(f), distance_methods(f), outlier_methods(f), software)]
    rule = sentences(
        data_methods(f),
        transform_methods(f),
        selection_methods(f),
        classifier_methods(f),
        decision_methods(f),
        validation_methods(f),
    )
    description = sentences(canonical_methods(f), distance_methods(f), outlier_methods(f), assumption_methods(f))
    return [rule, sentences(description, software)] if description else [sentences(rule, software)]


def _random(f: Findings) -> bool:
    fits = any(method.uses_seed for method in f.spec.methods)
    return f.spec.shuffles_rows or fits or f.value("mantel.exact") is False
