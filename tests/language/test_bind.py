from pathlib import Path

import pytest

from ldaspec.errors import LdaspecError
from ldaspec.language.expectations import result_names
from ldaspec.language.load import load_spec, spec_from_text
from ldaspec.language.resolve import resolved_text
from ldaspec.language.spec import STATEMENTS
from ldaspec.language.statements.classification import Assign, Canonical, Cost, Priors
from ldaspec.language.statements.columns import Group, Labelled, Predictors
from ldaspec.language.statements.crossvalidation import Scheme
from ldaspec.language.statements.distances import Distances, Mantel, Outliers
from ldaspec.language.statements.front_matter import Note
from ldaspec.language.statements.outputs import CaseFile, Plot, Report
from ldaspec.language.statements.preparation import Criterion, Select, Transform
from ldaspec.language.statements.sources import Predict, Source, Validate
from ldaspec.methods.knn import Knn
from ldaspec.methods.lda import Lda
from ldaspec.methods.logistic import Logistic
from ldaspec.methods.qda import Qda
from ldaspec.methods.rda import Rda
from ldaspec.syntax.parse import parse_expression
from ldaspec.syntax.values import File, Word

FOLDER = Path("/project").absolute()
A, B = Word("a"), Word("b")


def case_file(name):
    return CaseFile(FOLDER / name, name)


def file(name):
    return File(FOLDER / name, name)


def bound(*lines):
    group = [] if any(line.startswith("group") for line in lines) else ["group g"]
    return spec_from_text("\n".join([*group, *lines]), folder=FOLDER)


READING = 'sheet = 2, missing = ["<0.5", -99, ND], separator = tab, decimal = ",", thousands = ".", encoding = "cp1252"'
MEANINGS = [
    ('title "T"', "title", "T"),
    ('author "A"', "author", "A"),
    ('note "x"\nnote """y\n  z""", section = Data', "notes", (Note("x"), Note("y\nz", "data"))),
    (
        f'data "f.csv", {READING}, skip = 3, sha256 = "{"AB" * 32}"',
        "data",
        Source(file("f.csv"), 2, ("<0.5", -99, "ND"), "\t", ",", ".", "cp1252", 3, sha256=Word("ab" * 32)),
    ),
    (r'data "raw\f.csv"', "data", Source(File(FOLDER / "raw" / "f.csv", r"raw\f.csv"))),
    ("id a", "id", A),
    ("subject `a`", "subject", A),
    ('weights "a"', "weights", A),
    ("group a, order = appearance", "group", Group(A, "appearance")),
    ("group a, order = [Appearance, 01, -1]", "group", Group(A, (Word("Appearance"), Word("01"), Word("-1")))),
    (
        'group a, unknown = "?", positive = b, similar = merge, minimum = 1',
        "group",
        Group(A, None, (Word("?"),), B, "merge", 1),
    ),
    ("predictors ALL, a, except = b", "predictors", Predictors(True, (A,), (B,))),
    ("predictors `all`, b, categorical = [b]", "predictors", Predictors(False, (Word("all"), B), (), (B,))),
    ("predictors except = [a]", "predictors", Predictors(excepted=(A,))),
    ('label a = "x", b = "y"', "labels", ((Labelled(A), "x"), (Labelled(B), "y"))),
    ("where a > 1\nwhere b", "filters", (parse_expression("a > 1"), parse_expression("b"))),
    ("missing available", "missing", "available"),
    ("transform log10, pca(3)", "transforms", (Transform("log10"), Transform("pca", 3))),
    ("standardize no", "standardize", False),
    (
        "method lda(shrinkage = auto, dimensions = 2, estimator = mcd), rda, knn(k = 3), logistic(cutoff = 0.4)",
        "methods",
        (
            Lda(shrinkage="auto", dimensions=2, estimator="mcd"),
            Rda(shrinkage=None, pooling="auto"),
            Knn(k=3),
            Logistic(cutoff=0.4),
        ),
    ),
    ("method qda(name = field, predictors = [a])", "methods", (Qda(alias="field", predictors=(A,)),)),
    ("priors -1 = 1/3, 1 = 2/3", "priors", Priors("given", ((Word("-1"), 1 / 3), (Word("1"), 2 / 3)))),
    ("priors equal\ncost 10, predicted = b, actual = a", "costs", (Cost(10, A, B),)),
    ("assign posterior = 0.95", "assign", Assign(0.95, 0.001)),
    ("select backward, stay = f(2.71)", "select", Select("backward", Criterion("f", 2.71), Criterion("f", 2.71))),
    (
        "select stepwise, enter = 0.2, keep = [a]",
        "select",
        Select("stepwise", Criterion("p", 0.2), Criterion("p", 0.2), (A,)),
    ),
    ("canonical flip = [ld2]", "canonical", Canonical((Word("LD2"),))),
    ("distances penrose, between = rows, linkage = ward", "distances", Distances(("penrose",), "rows", "ward")),
    ("distances none", "distances", Distances(())),
    ('mantel "m.csv", penrose, permutations = 99', "mantel", Mantel(file("m.csv"), "penrose", 99)),
    ("outliers 6.5, from = overall, action = exclude", "outliers", Outliers("fixed", 6.5, "overall", action="exclude")),
    ("outliers adaptive", "outliers", Outliers("adaptive", estimator="mcd")),
    ("outliers adaptive, estimator = classical", "outliers", Outliers("adaptive")),
    ("cv kfold(5, repeats = 2), permutations = 99", "schemes", (Scheme("kfold", folds=5, repeats=2, permutations=99),)),
    (
        "cv holdout(1/4)\ncv by(a), name = sites",
        "schemes",
        (Scheme("holdout", share=0.25), Scheme("by", column=A, name="sites")),
    ),
    ("cv holdout(a > 1)", "schemes", (Scheme("holdout", condition=parse_expression("a > 1")),)),
    ("cv none", "schemes", ()),
    ('validate "t.csv", name = lab, skip = 1', "validations", (Validate(Source(file("t.csv"), skip=1), "lab"),)),
    ('predict case(a = -1, b = "x y")', "predictions", (Predict(case=((A, -1), (B, "x y"))),)),
    ("seed 7", "seed", 7),
    ('expect "a" in data.predictors', "expectations", (parse_expression('"a" in data.predictors'),)),
    (
        'plot regions(ld1, LD2), ellipse = none, caption = "c"',
        "plots",
        (Plot("regions", (Word("LD1"), Word("LD2")), "none", "c"),),
    ),
]
OUTPUTS = [
    ('predict "n.csv", to = "s.xlsx"', "predictions", (Predict(Source(file("n.csv")), to=case_file("s.xlsx")),)),
    ('save "m.json"', "save", (file("m.json"),)),
    ('export "a.csv", "a.parquet"', "exports", (case_file("a.csv"), case_file("a.parquet"))),
    (
        'report "a.pdf", template = apa, sections = [summary], paper = letter, digits = 3, figures = "f"',
        "reports",
        (Report(file("a.pdf"), "apa", ("summary",), paper="letter", digits=3, figures=file("f")),),
    ),
    ('report "a.html", template = "./house"', "reports", (Report(file("a.html"), FOLDER / "house"),)),
]


@pytest.mark.parametrize(("text", "field", "value"), [*MEANINGS, *OUTPUTS])
def test_a_statement_sets_its_part_of_the_spec(text, field, value):
    assert getattr(bound(text), field) == value


@pytest.mark.parametrize(("text", "field", "value"), MEANINGS)
def test_the_resolved_text_means_the_same(text, field, value):
    resolved = resolved_text(bound(text))
    again = spec_from_text(resolved, folder=FOLDER)
    assert getattr(again, field) == value
    assert resolved_text(again) == resolved


def test_the_resolved_text_names_no_output_and_no_folder():
    resolved = resolved_text(bound('data "f.csv"', *(text for text, _, _ in OUTPUTS[:4])))
    assert resolved == resolved_text(bound('data "f.csv"', 'predict "n.csv"'))
    assert "project" not in resolved


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("method lda, qda", "loo"),
        ("transform log", "loo"),
        ("cv permutations = 9", "loo"),
        ("method lda, logistic", "kfold"),
        ("method lda(shrinkage = 0.1)", "kfold"),
        ("select forward", "kfold"),
        ("transform pca(2)", "kfold"),
        ("outliers action = exclude", "kfold"),
    ],
)
def test_the_default_validation_is_leave_one_out_only_where_that_has_a_closed_form(text, kind):
    assert [scheme.kind for scheme in bound(text).schemes] == [kind]


def test_without_groups_rows_are_compared():
    spec = spec_from_text('data "f.csv"')
    assert (spec.methods, spec.schemes, spec.distances) == ((), (), Distances(("euclidean",), "rows"))
    assert spec_from_text(resolved_text(spec)).outliers == Outliers("exact", 0.999, "overall")


def test_the_title_and_the_reports_are_named_after_the_file(tmp_path):
    (tmp_path / "birds.v2.lda").write_text("group g")
    spec = load_spec(tmp_path / "birds.v2.lda")
    assert spec.title == "birds.v2"
    assert [report.file.path for report in spec.reports] == [tmp_path / "birds.v2.html", tmp_path / "birds.v2.pdf"]


def test_a_saved_rule_keeps_its_own_settings_and_method_names():
    spec = spec_from_text('use "m.json"\nvalidate "c.csv"\ngroup truth\nexpect field.validation.accuracy > 0.9')
    assert "assign" not in resolved_text(spec)
    assert spec_from_text(resolved_text(spec)).group == spec.group
    with pytest.raises(LdaspecError, match="no result named"):
        spec_from_text('use "m.json"\npredict "c.csv"\nexpect lda.cv.accuracy > 0.9')


def test_derived_columns_come_after_those_that_they_use():
    spec = bound("derive c = B + 1", "derive b = a * 2", "derive Mass = log(mass)", "predictors c, Mass")
    order = [derive.name.text for derive in spec.derives]
    assert order.index("b") < order.index("c")


def test_a_long_chain_of_derived_columns_needs_no_recursion():
    spec = bound(*(f"derive d{n} = d{n + 1} + 1" for n in range(2000)), "predictors d0")
    assert spec.derives[0].name.text == "d1999"


def test_result_names_follow_the_spec():
    names = result_names(bound("method qda(name = field)", "cv loo, name = one"))
    assert {"field.one.accuracy", "field.training.kappa", "comparison.one", "means"} <= set(names)
    assert not {"lda.cv.accuracy", "field.cv.accuracy"} & set(names)


@pytest.mark.parametrize("signature", STATEMENTS.values(), ids=STATEMENTS)
def test_each_documented_default_is_the_real_one(signature):
    def meaning(text):
        spec = bound(text)
        return resolved_text(spec), spec.reports

    def without_options(text):
        return text.partition(",")[0] if "=" not in text.partition(",")[0] else None

    if signature.default.count("`") == 2 and signature.default.endswith("`"):
        assert meaning(f"{signature.name} {signature.default.strip('`')}") == meaning("")
    for option in (option for option in signature.options if option.spelt_default):
        short = "cv loo" if signature.name == "cv" else without_options(signature.example)
        if signature.name == "mantel":
            short = signature.example
        elif signature.name == "plot":
            short = "plot histogram(a)"
        spelt = f"{short}," if short else signature.name
        assert meaning(f"{spelt} {option.name} = {option.spelt_default}") == meaning(short or "")
    for form in (form for first in signature.positional for form in first.kind.forms):
        for option in (option for option in (*form.positional, *form.options) if option.spelt_default):
            short, needed = f"{signature.name} {form.name}", ["9"] * (form.name == "savgol")
            spelt = ", ".join([*needed, f"{option.name} = {option.spelt_default}"])
            assert meaning(f"{short}({spelt})") == meaning(short + "(9)" * len(needed))


def test_a_folder_of_other_things_hides_no_template(tmp_path):
    def template():
        return spec_from_text('data "d.csv"\nreport "a.html", template = "apa"', folder=tmp_path).reports[0].template

    (tmp_path / "apa").mkdir()
    assert template() == "apa"
    (tmp_path / "apa/style.css").touch()
    assert template() == tmp_path / "apa"
