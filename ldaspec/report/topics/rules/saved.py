"""A rule that was fitted earlier, and is applied with `use`."""

from ldaspec.report.findings import Findings
from ldaspec.report.topics.registry import RULE_METHODS
from ldaspec.report.topics.rules.classifiers import described
from ldaspec.wording import counted, some


@RULE_METHODS.add("saved_rule", runs=["use"])
def saved_rule_methods(f: Findings) -> str:
    trained = f"{counted(sum(f.table('groups').column('n')), 'case')} in {some(len(f.groups), 'group')}"
    return (
        f"Cases were classified by a saved rule, {described(f, f.spec.methods[0])[0]}, which had been fitted to "
        f"{trained} on {some(len(f.predictors), 'predictor')}. The rule was not refitted."
    )
