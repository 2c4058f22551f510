"""Labels for groups, levels and functions change the report, and nothing else."""

import re

import numpy as np
import pytest
from report_runs import page, words
from support import analyse, assert_same_results, gaussian_frame, notices

import ldaspec

NAMES = {"a": "Alpha", "b": "Beta", "c": "Gamma"}
FRAME = gaussian_frame(5).assign(site=np.arange(60) % 3 + 1)
CODED = FRAME.assign(group="zq" + FRAME["group"])
LABELS = [f'label group[zq{code}] = "{name}"' for code, name in NAMES.items()]
NEW = "predict case(x1 = 10, x2 = 10, x3 = 10)\npredict case(x1 = 9, x2 = 12, x3 = 10)"


def printed(results, **options):
    """Without the appendix's notices and spec, which speak of the spec and so in its terms."""
    return re.split("Notices|Provenance", words(page(results, **options).find(".//main")))[0]


@pytest.mark.parametrize("template", ["default", "teaching", "apa"])
@pytest.mark.parametrize(
    ("groups", "statements"),
    [
        (3, "method lda, qda, logistic\nassign posterior = 0.8\nplot regions(x1, x2)\noutliers chi2(0.8)"),
        (2, "priors proportional\ncost 3, actual = {a}, predicted = {b}\noutliers exact(0.9), covariance = own"),
    ],
)
def test_a_labelled_report_is_that_of_data_with_those_names(groups, statements, template):
    rows = FRAME["group"].isin(list(NAMES)[:groups])
    common = ["predictors x1..x3", NEW]
    labelled = analyse(CODED[rows], *common, statements.format(a="zqa", b="zqb"), *LABELS[:groups])
    named = analyse(FRAME[rows].replace({"group": NAMES}), *common, statements.format(**NAMES))
    first, second = (
        re.sub(r"Warnings?.*?Contents", "", printed(results, template=template)) for results in (labelled, named)
    )
    assert first == second


def test_results_keep_the_names_of_the_data():
    labelled = analyse(CODED, "predictors x1..x3", *LABELS, 'label LD1 = "Size"', "expect groups[zqa, n] == 20")
    assert labelled.passed
    assert_same_results(analyse(CODED, "predictors x1..x3"), labelled)


def test_a_function_goes_by_its_label():
    text = printed(analyse(FRAME, "predictors x1..x3", 'label ld1 = "Size", LD2 = "Shape"'))
    assert re.findall(r"\S+ \S*LD\d\S?", text.replace("Size (LD1)", "").replace("Shape (LD2)", "")) == []
    assert "Size correlates most with" in text and "of separation" in text


def test_a_level_goes_by_its_label():
    results = analyse(FRAME, "predictors x1, site, categorical = [site]", 'label site[2] = "North", site = "Site"')
    assert "Site = North" in printed(results) and "Site = 3" in printed(results)


def test_a_saved_rule_brings_its_labels_and_takes_others(tmp_path):
    analyse(CODED, "predictors x1..x3", *LABELS).save(tmp_path / "rule.json")
    text = printed(ldaspec.run(ldaspec.parse(f'use "rule.json"\nlabel Group[zqb] = "B2"\n{NEW}', folder=tmp_path)))
    assert "Alpha" in text and "B2" in text and "Beta" not in text and "zq" not in text


def test_a_label_that_matches_nothing_is_pointed_out():
    assert "did you mean `zqa`?" in notices(analyse(CODED, 'label group[Zqa] = "A"'), "unmatched_label")[0]
    assert not notices(analyse(CODED, 'where group != "zqa"', *LABELS), "unmatched_label")


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ('label group[a] = "b"', "`a` and `b` would share the name `b`"),
        ('label group[a] = "A", group[a] = "B"', r"`label group\[a\]` is given twice"),
        ('label grup[a] = "A"', "no column named `grup`"),
        ('label group[a, b] = "A"', "give each value its own"),
        ('label group[a] = " "', "is empty"),
    ],
)
def test_a_mistake_in_a_label(statement, message):
    with pytest.raises(ldaspec.LdaspecError, match=message):
        analyse(FRAME, statement)
