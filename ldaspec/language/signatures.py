"""The one table of statements. It drives binding, `fmt`, the language server and the reference page."""

from dataclasses import replace

from ldaspec.language import forms
from ldaspec.syntax import kinds
from ldaspec.syntax.expressions import CONDITION, EXPECTATION, FORMULA
from ldaspec.syntax.kinds import choice, file_ending, many, or_word, text_that, whole
from ldaspec.syntax.signatures import Kind, Parameter, Signature

SECTIONS = (
    *("summary", "methods", "data", "distances", "canonical", "classification"),
    *("comparison", "predictions", "outliers", "assumptions", "appendix"),
)
MEASURES = ("mahalanobis", "penrose", "euclidean")
REPORT_SUFFIXES = (".html", ".pdf", ".docx", ".xlsx", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
# By the module in `data/readers` that opens them. Any other extension is delimited text too.
DATA_SUFFIXES = {
    **dict.fromkeys([".csv", ".tsv", ".txt", ".gz"], "delimited"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "workbook"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".sav", ".zsav", ".dta", ".sas7bdat", ".xpt"], "statistical"),
}
TAKE_EXPRESSIONS = ("where", "derive", "expect")
_MOST_PERMUTATIONS = 1_000_000

_SEPARATOR = text_that("one character in double quotes", lambda text: len(text) == 1 or text == "\\t")
_DECIMAL = text_that('"." or ","', lambda text: text in (".", ","))
_THOUSANDS = text_that("one character in double quotes", lambda text: len(text) == 1 and not text.isalnum())
_THRESHOLD = replace(kinds.P_VALUE, forms=(forms.F_THRESHOLD,))
_MATRIX = replace(kinds.FILE, words=MEASURES, quoted=False)

READING = (
    Parameter("sheet", kinds.SHEET, "The sheet of a workbook."),
    Parameter("missing", many(kinds.DATUM), 'More codes for a missing value, such as `["<0.5", -99]`.'),
    Parameter("separator", or_word(_SEPARATOR, "tab"), "What stands between cells, if it isn't detected."),
    Parameter("decimal", _DECIMAL, "The decimal mark, if it isn't detected."),
    Parameter("thousands", _THOUSANDS, "The mark between thousands, if it isn't detected."),
    Parameter("encoding", kinds.ENCODING, "The encoding of a text file, if it isn't detected."),
    Parameter("skip", whole(0, 1_000_000), "How many lines stand above the header, if it isn't found."),
    Parameter("sha256", kinds.HASH, "Pins the file: the run stops if its hash is any other."),
)


def _takes(name: str, kind: Kind, required: bool = True) -> tuple[Parameter]:
    return (Parameter(name, kind, required=required),)


_TABLE = (
    Signature(
        "title",
        "The report's title.",
        'title "Egyptian skulls"',
        _takes("text", kinds.TEXT),
        default="the spec's file name",
    ),
    Signature("author", "Who is named under the title.", 'author "Osteology unit"', _takes("text", kinds.TEXT)),
    Signature(
        "note",
        "A paragraph of your own in the report.",
        'note "Two skulls were measured twice.", section = data',
        _takes("text", kinds.TEXT),
        (Parameter("section", choice(*SECTIONS), "Where it stands.", "summary"),),
        repeats="additive",
    ),
    Signature(
        "include",
        "Takes in the statements of another spec.",
        'include "base.lda"',
        _takes("file", kinds.FILE),
        repeats="several",
    ),
    Signature(
        "data",
        "The data to fit: delimited text (also gzipped), Excel, OpenDocument, Parquet, SPSS, Stata or SAS. "
        "A pattern with `*` reads several files as one.",
        'data "skulls.csv"',
        _takes("file", kinds.FILE),
        READING,
    ),
    Signature(
        "id",
        "The column that names each row in tables, figures and exports.",
        "id specimen",
        _takes("column", kinds.COLUMN),
        default="the row's number, from 1",
    ),
    Signature(
        "group",
        "The column of group labels. Without it, only outliers and distances between rows are computed.",
        "group species",
        _takes("column", kinds.COLUMN),
        (
            Parameter(
                "order",
                or_word(kinds.LABELS, "appearance"),
                "The order of the groups. Without it: the file's own order of categories, or else sorted.",
            ),
            Parameter("unknown", kinds.LABELS, "Labels that mean no label: such rows are classified, never fitted."),
            Parameter("positive", kinds.LABEL, "Which of two groups counts as positive. Without it: the second."),
            Parameter(
                "similar",
                choice("merge", "keep"),
                "What to do with labels such as `Farm` and `farm`, which otherwise stop the run.",
            ),
            Parameter("minimum", whole(1, 1_000_000_000), "A group with fewer rows stops the run.", "2"),
        ),
    ),
    Signature(
        "subject",
        "For repeated measures: the rows of one subject stay together in folds, permutations and intervals.",
        "subject animal",
        _takes("column", kinds.COLUMN),
    ),
    Signature(
        "predictors",
        "The columns that tell the groups apart. `all` is every numeric column of the file that has no other role.",
        "predictors mass, length..depth",
        _takes("columns", or_word(kinds.COLUMNS, "all"), required=False),
        (
            Parameter("except", kinds.COLUMNS, "Columns to leave out."),
            Parameter("categorical", kinds.COLUMNS, "Predictors whose values are categories."),
        ),
        default="`all`",
    ),
    Signature(
        "label",
        "What the report calls a column.",
        'label mass = "Body mass (g)"',
        pairs=(kinds.COLUMN, kinds.TEXT),
        repeats="keyed",
    ),
    Signature(
        "derive",
        "A new column, computed from others. `all` doesn't take it in, so name it where it is to be used.",
        "derive log_mass = log(mass)",
        pairs=(kinds.COLUMN, FORMULA),
        repeats="keyed",
    ),
    Signature(
        "where",
        "Keeps the rows of `data` and `validate` that meet a condition. It never filters `predict`.",
        "where age >= 18",
        _takes("condition", CONDITION),
        repeats="additive",
    ),
    Signature(
        "missing",
        "What becomes of incomplete rows: they are left out, they stop the run, "
        "or they are classified on the predictors that they have.",
        "missing available",
        _takes("policy", choice("drop", "error", "available")),
        default="`drop`",
    ),
    Signature(
        "weights",
        "A column of whole numbers that say how many cases each row stands for.",
        "weights count",
        _takes("column", kinds.COLUMN),
    ),
    Signature(
        "transform",
        "Transforms every numeric predictor, from left to right. New cases are still given in the original units.",
        "transform log10, pca(10)",
        _takes("steps", Kind(forms=forms.TRANSFORMS, many=True)),
    ),
    Signature(
        "standardize",
        "Whether Euclidean distances, `pca`, `knn`, `svm` and `neural` work on z-scores. "
        "Coefficients stay in the original units.",
        "standardize no",
        _takes("answer", choice("yes", "no")),
        default="`yes`",
    ),
    Signature(
        "method",
        "The classifiers. The first is the main one, and all are compared on the same folds.",
        "method lda, qda, knn(5)",
        _takes("methods", Kind(forms=forms.METHODS, many=True)),
        default="`lda`",
    ),
    Signature(
        "priors",
        "How likely each group is before anything is measured. Given by label, they are rescaled to sum to 1.",
        'priors car = 0.7, "on foot" = 0.3',
        _takes("kind", choice("equal", "proportional"), required=False),
        pairs=(kinds.LABEL, kinds.POSITIVE),
        default="`equal`",
    ),
    Signature(
        "cost",
        "The cost of one kind of mistake, where every other costs 1. It needs a `priors` statement.",
        "cost 10, actual = sick, predicted = well",
        _takes("amount", kinds.NON_NEGATIVE),
        (
            Parameter("actual", kinds.LABEL, "The group that the case is in.", required=True),
            Parameter("predicted", kinds.LABEL, "The group that it is put in.", required=True),
        ),
        repeats="keyed",
    ),
    Signature(
        "assign",
        "How sure the rule must be before a case's status is `assigned`.",
        "assign posterior = 0.95, typicality = 0.01",
        options=(
            Parameter("posterior", kinds.SHARE, "Below this posterior, a case is `undetermined`.", "0"),
            Parameter("typicality", kinds.SHARE, "Below this typicality in every group, it is `atypical`.", "0.001"),
        ),
    ),
    Signature(
        "select",
        "Chooses predictors by Wilks' lambda, afresh in every fold. If one threshold is given, the other follows it.",
        "select stepwise, enter = f(3.84), stay = f(2.71)",
        _takes("direction", choice("stepwise", "forward", "backward", "none")),
        (
            Parameter("enter", _THRESHOLD, "What a predictor must reach to enter.", "0.15"),
            Parameter("stay", _THRESHOLD, "What it must keep to stay.", "0.15"),
            Parameter("keep", kinds.COLUMNS, "Predictors that are always in."),
        ),
        default="`none`",
    ),
    Signature(
        "canonical",
        "Settings of the discriminant functions.",
        "canonical flip = [LD1]",
        options=(Parameter("flip", many(kinds.FUNCTION), "Reverses signs, to match a publication.", required=True),),
    ),
    Signature(
        "distances",
        "Distance matrices, and a dendrogram of the first.",
        "distances mahalanobis, penrose",
        _takes("measures", many(choice(*MEASURES, "none")), required=False),
        (
            Parameter(
                "between", choice("groups", "rows"), "Group means, or rows (the default without `group`).", "groups"
            ),
            Parameter(
                "linkage", choice("average", "single", "complete", "ward"), "How clusters are joined.", "average"
            ),
        ),
        default="`mahalanobis`; without `group`, `euclidean`",
    ),
    Signature(
        "mantel",
        "Mantel's test of two distance matrices, each a measure or a square file with labels.",
        'mantel mahalanobis, "years.csv"',
        (*_takes("first", _MATRIX), *_takes("second", _MATRIX)),
        (Parameter("permutations", whole(1, _MOST_PERMUTATIONS), "How many orderings to try.", "9999"),),
    ),
    Signature(
        "outliers",
        "Finds rows with a large Mahalanobis distance.",
        "outliers chi2(0.999), action = exclude",
        _takes("rule", replace(kinds.DISTANCE_CUTOFF, forms=forms.OUTLIER_RULES, words=("none",)), required=False),
        (
            Parameter("from", choice("group", "overall"), "The mean that distances are taken from.", "group"),
            Parameter(
                "estimator", forms.ESTIMATOR, "`mcd` resists masking, and is the default of `adaptive`.", "classical"
            ),
            Parameter("action", choice("flag", "exclude"), "Whether outliers are left out of the fit.", "flag"),
        ),
        default="`exact(0.999)`",
    ),
    Signature(
        "cv",
        "Cross-validation. Everything that is learned from the data is learned again in every fold.",
        "cv kfold(10, repeats = 5)",
        _takes("scheme", Kind(forms=forms.SCHEMES, words=("none",)), required=False),
        (
            Parameter("permutations", whole(0, _MOST_PERMUTATIONS), "Tests the accuracy against chance.", "0"),
            Parameter("name", kinds.IDENTIFIER, "Its part of the results' names; a second `cv` needs one.", "cv"),
        ),
        default="`loo` for plain `lda` and `qda` with no `select`, `pca` or excluded outliers; otherwise `kfold(10)`",
        repeats="several",
    ),
    Signature(
        "validate",
        "Scores the rule on labelled data that it hasn't seen.",
        'validate "test.csv"',
        _takes("file", kinds.FILE),
        (
            Parameter(
                "name", kinds.IDENTIFIER, "Its part of the results' names; a second file needs one.", "validation"
            ),
            *READING,
        ),
        repeats="several",
    ),
    Signature(
        "predict",
        "Classifies the rows of a file, or one case.",
        'predict "new.csv", to = "scored.csv"',
        _takes("cases", replace(kinds.FILE, forms=(forms.CASE,))),
        (Parameter("to", file_ending(*TABLE_SUFFIXES), "Writes every case with its group and posteriors."), *READING),
        repeats="several",
    ),
    Signature(
        "save",
        "Writes the fitted rule, for `use` and `ldaspec predict`.",
        'save "model.json"',
        _takes("file", file_ending(".json")),
    ),
    Signature(
        "use",
        "Takes a saved rule in place of `data`, for `validate` and `predict`.",
        'use "model.json"',
        _takes("file", kinds.FILE),
    ),
    Signature("seed", "The only source of randomness.", "seed 7", _takes("number", whole(0, 2**32 - 1)), default="`1`"),
    Signature(
        "expect",
        "A check on the results. If it fails, the report is still written and says so, and the exit status is 1.",
        "expect lda.cv.accuracy >= 0.8",
        _takes("condition", EXPECTATION),
        repeats="additive",
    ),
    Signature(
        "plot",
        "One more figure in the report.",
        "plot scatter(length, width), ellipse = 0.9",
        _takes("figure", Kind(forms=forms.PLOTS)),
        (
            Parameter(
                "ellipse", or_word(kinds.PROBABILITY, "none"), "The share that each group's ellipse holds.", "0.95"
            ),
            Parameter("caption", kinds.TEXT, "Replaces the caption."),
        ),
        repeats="additive",
    ),
    Signature(
        "report",
        "The reports to write. Each one's format follows from its extension.",
        'report "skulls.html", "skulls.pdf"',
        _takes("files", many(file_ending(*REPORT_SUFFIXES)), required=False),
        (
            Parameter("template", kinds.TEMPLATE, "See `ldaspec templates`.", "default"),
            Parameter("sections", many(choice(*SECTIONS)), "Only these sections."),
            Parameter("paper", choice("a4", "letter"), "The size of the page.", "a4"),
            Parameter("digits", whole(1, 15), "How many digits numbers are printed with."),
            Parameter(
                "figures", replace(kinds.FILE, noun="a folder in double quotes"), "Also writes each figure there."
            ),
        ),
        default="HTML and PDF, named after the spec and beside it",
        repeats="several",
    ),
    Signature(
        "export",
        "Writes one row for each row of the data, with its scores and predictions.",
        'export "cases.csv"',
        _takes("files", many(file_ending(*TABLE_SUFFIXES))),
    ),
)

STATEMENTS = {signature.name: signature for signature in _TABLE}
