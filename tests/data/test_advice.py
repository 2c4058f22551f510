"""Each message is provoked, and each fix that it proposes is applied as it is worded, and has to give a run."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest
from support import gaussian_frame

import ldaspec
from ldaspec import limits
from ldaspec.language.spec import STATEMENTS

FRAME = gaussian_frame(3, (20, 20, 20)).round(3).sort_values("group", ignore_index=True)
NEW = gaussian_frame(5, (20, 20, 20)).round(3)
WIDE = gaussian_frame(3, (6, 6), 30).round(3)
ROW = np.arange(60)
# The statement that an option belongs to, where the message says "after the file's name" or nothing.
OWNERS = {"missing": "data", "decimal": "data", "similar": "group", "action": "outliers"}
OWNERS |= {
    "except": "predictors",
    "categorical": "predictors",
    "unknown": "group",
    "order": "group",
    "minimum": "group",
}


def cells(column, values, rows=None, frame=FRAME):
    """The frame with some cells of a column replaced, by default the first."""
    changed = frame.astype({column: object})
    changed.loc[list(range(len(values)) if rows is None else rows), column] = values
    return changed


@dataclass
class Case:
    """A message and its cause. `worded` has each fix that isn't spelt out, with the statements or data after it."""

    says: str
    data: pd.DataFrame = field(default_factory=lambda: FRAME)
    spec: str = ""
    worded: dict = field(default_factory=dict)
    new: pd.DataFrame | None = None
    limit: tuple = ()
    saved: str | None = None  # the statements of a spec whose rule this one uses
    in_memory: bool = False
    notice: str = ""
    offers: int | None = 1  # fixes in backticks; None where those are only half of a `worded` one


GAPS = cells("x2", [None] * 19)
COPIES = (
    pd.concat([FRAME, FRAME])
    .assign(animal=[*ROW, *ROW])
    .astype({"animal": str})
    .replace({"animal": {r"^": "k"}}, regex=True)
)
FORMULA = FRAME.assign(mass=(FRAME.x1 * np.where(FRAME.group == "a", 2, 3)).round(2))
GIVEAWAY = FRAME.assign(dose=FRAME.group.map({"a": 1.5, "b": 2.5, "c": 4}))
COMPARED = "method lda, lda(name = other, predictors = [x1, {}])"
CASES = [
    # Cells
    Case("has text where", cells("x1", ["lost"]), offers=2, worded={"correct the cell": FRAME}),
    Case("has text where", cells("x1", ["lost"]), in_memory=True, offers=2),
    Case("has text where", cells("x1", ["lost"]), "where x1 > 0"),
    Case("has text where", cells("x1", ["lost"]), COMPARED.format("x2")),
    Case("has text where", FRAME.assign(kids=["0", "1", "2", "3+"] * 15), offers=3),
    Case("has text where", spec='predict "new.csv"', new=cells("x1", ["lost"]), offers=1),
    Case("has text where", spec='predict case(x1 = "lost", x2 = 1, x3 = 2)'),
    Case("is infinite", cells("x1", ["inf"]), offers=0, worded={"empty it": cells("x1", [None])}),
    Case("which is no number", cells("x1", ["<8", "nd", "< 9", "BDL"])),
    Case("which is no number", cells("x1", ["nd", "<8"]), "nondetects 0.5", offers=2),
    Case("which is no number", spec='predict "new.csv"', new=cells("x1", ["<8"]), saved=""),
    Case("which is no number", spec='predict "new.csv"', new=cells("x1", ["n.d."]), saved="nondetects 0.5"),
    Case("could mean", spec='predict "new.csv"', new=pd.DataFrame({"x1": ["1,234"], "x2": 1, "x3": 2}), offers=2),
    Case(
        "has no finite value",
        cells("x1", [0]),
        "derive l = log(x1)\npredictors l, x2\nallow missing_code",
        offers=0,
        worded={"with `where`": "where x1 > 0", "with `if(": "derive l = if(x1 > 0, log(x1), 2)"},
    ),
    Case("is missing in line", cells("x2", [None]), "missing error"),
    Case("is not a count", FRAME.assign(w=[1.5] + [2] * 59), "weights w"),
    Case("too large to compute", spec='predict "new.csv"', new=cells("x1", [1e90])),
    Case(
        "too large to compute",
        FRAME.assign(x1=FRAME.x1 * 1e100),
        offers=0,
        worded={
            "derive rescaled = x1 / 1e100": "derive rescaled = x1 / 1e100\npredictors all, rescaled, except = [x1]"
        },
    ),
    Case("needs values above 0", cells("x1", [-1.5, -2.5]), "transform log"),
    Case(
        "needs values above 0",
        cells("x2", [0], [5], cells("x1", [0])).assign(group=ROW // 20),
        "transform log\nallow missing_code",
        offers=2,
    ),
    Case("needs values above 0", spec='transform log\npredict "new.csv"', new=cells("x1", [-1.5, 0]), offers=1),
    Case(
        "`snv` can't scale",
        cells("x3", [9], frame=cells("x2", [9], frame=cells("x1", [9]))),
        "transform snv",
        offers=0,
        worded={"with `where`": "where x1 != x2"},
    ),
    # Data that would mislead
    Case("most of its other values", cells("x1", [-999, -998] * 4), offers=2),
    Case("most of its other values", cells("x1", [-99.9] * 4).astype({"x1": "float32"}), in_memory=True, offers=2),
    Case("most of its other values", cells("x1", [-999] * 4), "derive r = x1 / x2\npredictors r, x3", offers=2),
    Case(
        "most of its other values", spec='validate "new.csv"', new=cells("x1", [999] * 4, frame=NEW), saved="", offers=2
    ),
    Case("may mean no label", cells("group", ["Unknown", "-99"] * 3), offers=2),
    Case("may mean no label", cells("group", ["U", "not known"] * 3), "group group, unknown = [U]", offers=2),
    Case("copies of others", COPIES, worded={"remove the copies": FRAME, "with `subject`": "subject animal"}),
    Case(
        "also in the training data",
        spec='validate "new.csv"',
        new=FRAME[:30],
        worded={"remove them": FRAME[30:].assign(group=list("abc") * 10)},
    ),
    Case("also in the training data", spec='validate "d.csv"', saved=""),
    Case("by a formula", FORMULA, offers=2),
    Case(
        "by a formula",
        FORMULA,
        COMPARED.format("mass"),
        worded={"out of every": "predictors x1..x3\n" + COMPARED.format("x2")},
    ),
    Case("is derived from", spec='derive z = if(group == "a", x1, x2)\npredictors z, x3', offers=2),
    Case("only rises", FRAME.assign(site=ROW * 3), offers=3),
    Case("only rise", FRAME.assign(site=ROW * 3, tree=ROW**2), offers=2),
    Case(
        "total of the rows", pd.concat([FRAME, FRAME.sum(numeric_only=True).to_frame().T]), worded={"delete it": FRAME}
    ),
    # Labels and groups
    Case("differ only in case", cells("group", ["A"] * 3), offers=2),
    Case("differ only in case", spec='validate "new.csv"', new=cells("group", ["A"] * 3, frame=NEW), offers=2),
    Case(
        "differ only in case", spec='validate "new.csv"', new=cells("group", ["A"] * 3, frame=NEW), saved="", offers=2
    ),
    Case("a group needs", cells("group", ["z"]), offers=2),
    Case("a group needs", cells("group", list("klmnopqrstuvw")), offers=2),
    Case("a group needs", GAPS, offers=3),
    Case("a group needs", cells("x3", [None] * 19, range(20, 39), cells("x2", [None] * 40))),
    Case(
        "a group needs",
        cells("x2", [None] * 40),
        COMPARED.format("x2"),
        offers=0,
        worded={"fill in their cells": FRAME},
    ),
    Case("is complete and labelled", cells("x3", [None] * 40, range(20, 60), cells("x2", [None] * 30))),
    Case(
        "only one level",
        FRAME.assign(c="k"),
        "predictors x1, c, categorical = [c]",
        offers=0,
        worded={"remove it": "predictors x1"},
    ),
    Case("holds text", FRAME.assign(c=["p", "q"] * 30), "predictors x1, c", worded={"remove it here": "predictors x1"}),
    Case("leaves out", spec="priors a = 1, b = 2"),
    Case(
        "lacks `x2`",
        spec="predict case(x1 = 9, x3 = 9)",
        worded={"add `x2 = …`": "predict case(x1 = 9, x2 = 9, x3 = 9)"},
    ),
    # The fit
    Case("gives the group away", GIVEAWAY),
    Case(
        "gives the group away",
        GIVEAWAY,
        COMPARED.format("dose"),
        offers=None,
        worded={"own `predictors`": "predictors x1..x3\n" + COMPARED.format("x2")},
    ),
    Case("a combination of", GIVEAWAY.assign(dose=GIVEAWAY.dose + FRAME.x1)),
    Case("can support at most", WIDE, offers=4),
    Case("to start from", WIDE, "select backward", offers=2),
    Case("more components than", spec="transform pca(5)", offers=0, worded={"`pca(3)`": "transform pca(3)"}),
    Case("own covariance matrix", gaussian_frame(3, (3, 20)), "method qda", offers=2),
    Case(
        "the MCD needs",
        gaussian_frame(3, (4, 3)),
        "method lda(estimator = mcd)",
        offers=0,
        worded={"`estimator = classical`": "method lda(estimator = classical)"},
    ),
    Case("can't be excluded", WIDE, "method rda\noutliers chi2(0.99), action = exclude", offers=2),
    Case(
        "`cutoff` decides",
        spec="method logistic(cutoff = 0.3)",
        offers=0,
        worded={"`logistic` alone": "method logistic"},
    ),
    Case(
        "`keep` can't",
        spec="transform pca(2)\nselect forward, keep = [x1]",
        offers=0,
        worded={"remove `keep`": "select forward"},
    ),
    Case("to flip", spec="canonical flip = [LD3]", offers=0, worded={"remove it": "canonical flip = [LD1]"}),
    Case(
        "across the spec",
        spec="transform clr\npredictors x1, x2\n" + COMPARED.format("x3"),
        offers=0,
        worded={"list every": "predictors x1..x3"},
    ),
    # Limits
    Case(
        "`logistic` is limited",
        gaussian_frame(3, (30, 30), 30),
        "method logistic",
        limit=("LOGISTIC_PARAMETERS", 10),
        offers=2,
    ),
    Case(
        "holds every row",
        spec="method knn(3)",
        limit=("HELD_CELLS", 130),
        offers=0,
        worded={"with `where`": 'where group != "a"'}
        | {f"`{kind}`": f"method {kind}" for kind in ("lda", "qda", "rda", "logistic")},
    ),
    Case("would refit", spec="method logistic\ncv loo", limit=("FOLDS", 20)),
    Case(
        "can't deal out",
        spec="cv kfold(5)",
        limit=("DEALT_COPIES", 20),
        worded={"`cv by(COLUMN)`": "cv by(site)"},
        data=FRAME.assign(site=["p", "q"] * 30),
    ),
    Case(
        "permutation test",
        spec="cv kfold(5), permutations = 9",
        limit=("PERMUTED_CASES", 20),
        offers=0,
        worded={"remove `permutations`": "cv kfold(5)"},
    ),
    # Notices
    Case("left out of the fit", cells("x2", [None] * 9), notice="dropped_rows"),
    Case(
        "left out of the fit", cells("x3", [None] * 9, frame=cells("x2", [None] * 9)), notice="dropped_rows", offers=0
    ),
    Case("left out of the fit", cells("x2", [None] * 9), COMPARED.format("x2"), notice="dropped_rows", offers=0),
    Case("left out of the fit", cells("x2", [None] * 9), "predictors x2", notice="dropped_rows", offers=0),
    Case("lack of a label", cells("group", ["null"] * 5), notice="unlabelled_rows"),
    Case("repeats in the rows", FRAME.assign(name=[f"k{row // 2}" for row in ROW]), "id name", notice="repeated_id"),
    Case("not a predictor", FRAME.assign(c=["p", "q"] * 30), notice="skipped_column"),
    Case("not a predictor", FRAME.assign(name=[f"k{row}" for row in ROW]), notice="skipped_column", offers=0),
    Case("not a predictor", FRAME.assign(c="p"), notice="skipped_column", offers=0),
    Case("not a predictor", FRAME.assign(c=[True, False] * 30), notice="skipped_column", offers=2),
    Case("not a predictor", FRAME.assign(id=ROW * 7 % 61), notice="skipped_column"),
    Case("not a predictor", FRAME.assign(n=ROW), notice="skipped_column"),
    Case("not a predictor", FRAME.assign(**{"": [f"k{row}" for row in ROW]}), notice="skipped_column", offers=0),
    Case(
        "fewer than 5",
        cells("group", ["z"] * 3),
        notice="small_group",
        offers=0,
        worded={"with `where`": 'where group != "z"'},
    ),
]


def with_statements(lines, statements):
    """Each takes the place of one with its keyword, unless those add up."""
    for statement in statements.splitlines():
        keyword = statement.split()[0]
        adds_up = STATEMENTS[keyword].repeats == "additive"
        lines = [line for line in lines if adds_up or line.split()[0] != keyword] + [statement]
    return lines


def with_option(lines, option, new_file):
    name = option.split()[0]
    owner = OWNERS[name]
    if owner == "data" and new_file:
        owner = next(line for line in lines if "new.csv" in line).split()[0]
    line = next(
        (line for line in lines if line.split()[0] == owner), {"group": "group group"}.get(owner, "predictors all")
    )
    return with_statements(lines, re.sub(rf", {name} = (\[.*?\]|\w+)", "", line) + f", {option}")


def fixes_in(advice):
    """The statements and options in backticks, but for patterns that the user has to fill in."""
    quoted = re.findall(r"`([^`]*)`", advice)
    complete = [text for text in quoted if " " in text and not re.search("…|COLUMN|rescaled", text)]
    return [text for text in dict.fromkeys(complete) if text.split()[0] in (*STATEMENTS, *OWNERS)]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.says)
def test_every_fix_gives_a_run(case, tmp_path, monkeypatch):
    def run(lines, data=case.data):
        data.to_csv(tmp_path / "d.csv", index=False)
        spec = ldaspec.parse("\n".join(lines), folder=tmp_path)
        return ldaspec.run(spec, data if case.in_memory else None, threads=1)

    lines = ["group group"] if case.in_memory else ['data "d.csv"', "group group"]
    if case.new is not None:
        case.new.to_csv(tmp_path / "new.csv", index=False)
    if case.saved is not None:
        run(with_statements(lines, case.saved)).save(tmp_path / "rule.json")
        lines = ['use "rule.json"']
    if case.limit:
        monkeypatch.setattr(limits, *case.limit)
    lines = with_statements(lines, case.spec)
    if case.notice:
        (advice,) = (notice.message for notice in run(lines).notices if notice.code == case.notice)
        assert case.says in advice
    else:
        with pytest.raises(ldaspec.LdaspecError, match=re.escape(case.says)) as caught:
            run(lines)
        (advice,) = (f"{one.label} {one.help}" for one in caught.value.diagnostics)

    fixes = [] if case.offers is None else fixes_in(advice)
    for fix in fixes:
        is_option = fix.split()[1] == "="
        fixed = run(with_option(lines, fix, case.new is not None) if is_option else with_statements(lines, fix))
        assert advice not in [notice.message for notice in fixed.notices], fix
    for phrase, fix in case.worded.items():
        assert phrase in advice
        run(with_statements(lines, fix)) if isinstance(fix, str) else run(lines, fix)
    assert len(fixes) == (case.offers or 0), advice
