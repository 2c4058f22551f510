"""A rule as SQL and as a workbook gives every row what `predict` gives it."""

import random
import shutil
import sqlite3
import subprocess
from contextlib import closing

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook
from support import analyse, gaussian_frame

import ldaspec
from ldaspec.report.formulas import workbook
from ldaspec.running.inputs import check_inputs
from ldaspec.syntax.spelling import backticked, format_text

AWKWARD = [
    *("=1+1", "O'Brien", 'say "no"', "a;b --c", "/* x", "100%", "a*", "?x", "@sum", "-x", "007", "größer ≥ 5", "TRUE"),
    *("SORT(1)", "_x0041_", "<r>x</r>", "back\\slash", "{0}", "select", "a,b", "[x]", "日本", "x" * 300),
]
NEW_ROWS = 24
needs_libreoffice = pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")


def random_case(seed):
    """A spec, its training table, and new cases with gaps, codes and unseen levels."""
    pick, rng = random.Random(seed), np.random.default_rng(seed)
    groups, levels = pick.sample(AWKWARD, pick.choice([2, 2, 3, 10])), pick.sample(AWKWARD, pick.choice([3, 10]))
    levels = pick.choice([levels, levels, [1, 2, 30], [False, True]])
    names = dict(zip(["x1", "x2", "x3", "x4", "x5", "site", "kind"], pick.sample(AWKWARD, 7), strict=True))
    a, b, c, d, e, site, kind = map(backticked, names.values())
    frame = gaussian_frame(seed, (240 // len(groups),) * len(groups), 5, separation=0.5).round(3)
    frame["group"] = [groups[ord(label) - ord("a")] for label in frame.group]
    frame["site"], frame["kind"] = (pick.choices(choices, k=len(frame)) for choices in (levels, AWKWARD[:3]))
    first, second = map(format_text, AWKWARD[:2])
    derived = [
        f"abs({a} - {b}) ^ 1.5 / {c} + ({a} - 10) ^ 2 + exp(-{d} / 9)",
        f"if({kind} == {first}, log({a}), sqrt({b})) + 20",
        f"if({a} > 10 and not {b} <= 10 or {kind} not in [{first}, {second}], 3, log10({c})) + 1",
        f"if(is_missing({d}), 10, {d}) * {e} + is_missing({kind}) + near({a}, 10, 0.5) / 2",
        f"2 ^ ({a} in [{frame.x1.iloc[-1]}, {b}]) + ({kind} != {second}) * {e}",
    ]
    predictors, statements = [a, b, c, e], ["cv none", f"blank -99, columns = [{b}, {d}]"]
    if pick.random() < 0.7:
        statements.append(f"derive made = {derived[seed % len(derived)]}")
        predictors.append("made")
    categorical = pick.sample([site, "band"], pick.randrange(3))
    if "band" in categorical:
        statements.append(f"derive band = if({d} < 10, {pick.choice([f'{first}, {second}', '1, 2.5'])})")
    statements.append(
        f"predictors {', '.join(predictors)}" + f", categorical = [{', '.join(categorical)}]" * bool(categorical)
    )
    transforms = [*pick.choice(ROW_TRANSFORMS), *pick.choice(LAST_TRANSFORMS)]
    statements += [f"transform {', '.join(transforms)}"] * bool(transforms)
    statements.append(
        "method "
        + pick.choice(
            ["lda", "logistic", f"lda(shrinkage = 0.2, predictors = [{e}, {a}, {b}]), logistic", "lda(dimensions = 1)"]
        )
    )
    statements += ["select forward, enter = 0.5, most = 2"] * (pick.random() < 0.2)
    shares = rng.multinomial(100 - len(groups), [1 / len(groups)] * len(groups)) + 1
    priors = "priors " + ", ".join(f"{format_text(one)} = {n / 100}" for one, n in zip(groups, shares, strict=True))
    cost = f"cost 3, actual = {format_text(groups[0])}, predicted = {format_text(groups[1])}"
    threshold = [f"group group, positive = {format_text(groups[0])}", "threshold 0.3"] * (len(groups) == 2)
    statements += pick.choice([[priors], [priors, cost], threshold, threshold or ["priors proportional", cost]])

    training, new = frame[:-NEW_ROWS].copy(), frame[-NEW_ROWS:].drop(columns="group").reset_index(drop=True)
    for row, (column, value) in enumerate([("x1", np.nan), ("x2", -99), ("x4", -99), ("x4", np.nan), ("kind", None)]):
        new.loc[row, column] = value
    new.loc[5:7, "kind"] = [f" {AWKWARD[0]}\u00a0", "NA", AWKWARD[1].upper()]
    if isinstance(levels[0], str):
        new.loc[8:10, "site"] = [None, "unseen", f"{levels[1]}  "]
    if pick.random() < 0.3:
        statements.append('nondetects 0.65, codes = ["nd"]')
        training["x3"], new["x3"] = training.x3.astype(str), new.x3.astype(str)
        training.loc[:1, "x3"], new.loc[11:15, "x3"] = ["nd", "<9"], ["ND", "< 12.5", "≤14", "<=13", "NA"]
    return statements, training.rename(columns=names), new.rename(columns=names)


ROW_TRANSFORMS = [[], [], ["log"], ["sqrt", "log10"], ["clr"], ["snv"], ["log", "savgol(3, derivative = 1)"]]
LAST_TRANSFORMS = [[], [], ["pca(2)"], ["pls(2)"]]


def special_cases():
    frame = gaussian_frame(sizes=(30, 30), separation=0.5)
    new = frame[:NEW_ROWS].drop(columns="group")
    gap = new.assign(x1=new.x1.where(new.index > 0))
    yield "far from zero", ["cv none"], frame.assign(x1=frame.x1 + 1e6), new.assign(x1=new.x1 + 1e6)
    yield "adjusted", ["transform log, adjust(x3), pca(2)", "cv none"], frame, gap
    yield "extreme", ["cv none"], frame, new * 1e5
    yield "cutoff", ["method logistic(cutoff = 0.3)", "cv none"], frame[9:], gap
    yield "nothing selected", ["select forward, enter = 1e-30", "priors a = 0.4, b = 0.6", "cv none"], frame, gap
    yield "one impossible", ["priors a = 0, b = 0.5, c = 0.5", "cv none"], gaussian_frame(), gap
    tied = pd.DataFrame({"group": list("aaabbb"), "x": [1, 2, 3, 5, 6, 7]})
    yield "tie", ["predictors x", "cv none"], tied, pd.DataFrame({"x": [3.9, 4, 4, 4.1]})
    sites = frame.assign(site=["North", "south", "south"] * 20)
    merged = ["group group, similar = merge", "predictors all, categorical = [site]", "cv none"]
    yield "merged", merged, sites, new.assign(site=["NORTH", "South", "east"] * 8)
    sized = gaussian_frame(columns=4).rename(columns={"x4": "size"}).assign(weight=[0.5, 1.5] * 30)
    adjusted = ["derive s = log(size)", "predictors x1..x3", "transform log, adjust(s), pca(auto)", "cv none"]
    unsized = sized[:NEW_ROWS].drop(columns="group").assign(size=lambda table: table["size"].where(table.index > 0))
    yield "adjusted", [*adjusted, "weights weight, kind = sampling"], sized, unsized
    beside = 'method logistic, equation(if(size > 10, "a", "b"))'
    yield "beside an equation", ["predictors x1..x3", beside, "cv none"], sized, unsized
    spectra = gaussian_frame(columns=12)
    gaps = spectra[:NEW_ROWS].drop(columns="group").mask(np.eye(NEW_ROWS, 12, dtype=bool) & (np.arange(12) % 2 == 0))
    yield "smoothed", ["transform savgol(5), snv", "select forward, most = 1", "cv none"], spectra, gaps
    wide = gaussian_frame(sizes=(20, 20, 20), columns=70, separation=0.1)
    yield "wide", ["transform snv, pca(3)", "cv none"], wide[5:], wide[:5].drop(columns="group")


CASES = {f"random {seed}": random_case(seed) for seed in range(15)} | {name: rest for name, *rest in special_cases()}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """The folder with each case's rule, and what `predict` gives for its new cases."""
    folder, expected = tmp_path_factory.mktemp("rules"), {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workbook, "_MOST_ROWS", NEW_ROWS + 1)
        for name, (statements, training, new) in CASES.items():
            results = analyse(training, *statements)
            results.save(folder / f"{name}.sql", folder / f"{name}.xlsx")
            expected[name] = results.predict(new).filter(regex="^predicted$|^posterior_")
    return folder, expected


def assert_agrees(given, expected):
    assert list(given.columns) == list(expected.columns)
    assert given.predicted.fillna("").tolist() == expected.predicted.astype("string").fillna("").tolist()
    assert expected.predicted.notna().mean() > 0.5
    np.testing.assert_allclose(given.iloc[:, 1:].astype(float), expected.iloc[:, 1:], rtol=1e-7, atol=1e-12)


def in_sqlite(query, cases):
    with closing(sqlite3.connect(":memory:")) as database:
        cases.to_sql("cases", database, index=False)
        return pd.read_sql(query, database)


def in_duckdb(query, cases):
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("cases", cases)
        return database.execute(query).df()


@pytest.mark.parametrize("database", [in_sqlite, in_duckdb])
@pytest.mark.parametrize("name", CASES)
def test_the_query_adds_the_answers_of_predict_and_nothing_else(saved, name, database):
    new = CASES[name][2].assign(row=lambda table: range(len(table)))
    scored = database((saved[0] / f"{name}.sql").read_text("utf-8"), new).sort_values("row")
    assert list(scored.columns[: new.shape[1]]) == list(new.columns)
    assert_agrees(scored.iloc[:, new.shape[1] :], saved[1][name])


def type_into(path, new, target):
    book = openpyxl.load_workbook(path)
    sheet = book["Cases"]
    for head in sheet[1]:
        for row, value in enumerate(new.get(head.value, pd.Series()).tolist(), 2):
            cell = sheet.cell(row, head.column, None if pd.isna(value) else value)
            cell.data_type = "s" if isinstance(value, str) else cell.data_type
    for row in range(2, len(new) + 2):
        sheet.cell(row, 1, row)
    for cell in (cell for one in book for row in one for cell in row if cell.data_type == "s"):
        if "_x0" in cell.value:  # openpyxl undoes this escape, and doesn't redo it
            cell.value = cell.value.replace("_x0", "_x005F_x0")
    book.save(target)


@pytest.fixture(scope="module")
def recalculated(saved):
    folder = saved[0]
    for name, (_, _, new) in CASES.items():
        type_into(folder / f"{name}.xlsx", new, folder / f"typed {name}.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "out"]
    subprocess.run([*command, *folder.glob("typed *.xlsx")], cwd=folder, check=True, capture_output=True)
    return folder / "out"


@needs_libreoffice
@pytest.mark.parametrize("name", CASES)
def test_the_workbook_gives_the_answers_of_predict(saved, recalculated, name):
    path, expected = recalculated / f"typed {name}.xlsx", saved[1][name]
    heads, *rows = CalamineWorkbook.from_path(path).get_sheet_by_name("Cases", load_merged_cells=False).to_python()
    sheet = pd.DataFrame(rows[: len(expected)], columns=heads).replace("", None)
    assert_agrees(sheet.loc[:, "predicted":"problem"].iloc[:, :-1], expected)
    assert sheet.problem.notna().tolist() == expected.predicted.isna().tolist()
    assert not any(cell for row in rows[len(expected) :] for cell in row)


@pytest.mark.parametrize("database", [in_sqlite, in_duckdb])
def test_a_row_at_which_predict_would_stop_gets_no_group_and_stops_no_other(tmp_path, database):
    statements = "derive ratio = x1 / (x2 - 1)", "predictors x3, ratio", "transform log", "cv none"
    results = analyse(gaussian_frame(), *statements)
    results.save(tmp_path / "rule.sql")
    cells = ["10.5", " 1.05e1 ", "NA", "", "ten", "inf", ".", "0", "-2"]
    new = pd.DataFrame({"x1": 10.0, "x2": [9.0] * len(cells) + [1.0], "x3": [*cells, "10"]}).reset_index()
    scored = database((tmp_path / "rule.sql").read_text("utf-8"), new).sort_values("index")
    assert scored.predicted.notna().tolist() == [True] * 2 + [False] * 8
    np.testing.assert_allclose(scored.posterior_a[:2], results.predict(new[:2]).posterior_a)


def test_sqlite_reads_no_number_into_other_text_and_misses_no_column(tmp_path):
    analyse(gaussian_frame(), "cv none").save(tmp_path / "rule.sql")
    query, new = (tmp_path / "rule.sql").read_text("utf-8"), pd.DataFrame({"x1": ["12 mm", "1,5", "1 000"], "x2": 9})
    assert in_sqlite(query, new.assign(x3=9)).predicted.isna().all()
    with pytest.raises(pd.errors.DatabaseError, match="no such column"):
        in_sqlite(query, new)


def test_sqlite_does_not_search_all_the_results_for_each_case(saved):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE cases (x1 REAL, x2 REAL, x3 REAL)")
        plan = database.execute("EXPLAIN QUERY PLAN " + (saved[0] / "cutoff.sql").read_text("utf-8")).fetchall()
    assert plan[-1][-1].startswith("SEARCH")


def test_each_part_of_a_split_gets_its_own_query(tmp_path):
    frame = gaussian_frame(sizes=(40, 40)).assign(site=["n", "s"] * 40)
    results = analyse(frame, "split site", "cv none")
    results.save(tmp_path / "{split}.sql")
    for site, rows in frame.groupby("site"):
        scored = in_sqlite((tmp_path / f"{site}.sql").read_text("utf-8"), rows)
        np.testing.assert_allclose(scored.posterior_a, results.predict(rows).posterior_a)


def test_a_spec_saves_all_three_and_a_saved_rule_gives_the_same_query(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "_MOST_ROWS", 2)
    statements, training, _ = CASES["random 3"]
    group = ["group group"] * (not any(line.startswith("group ") for line in statements))
    text = "\n".join([*group, *statements, 'save "rule.json", "rule.XLSX", "rule.sql"'])
    assert len(ldaspec.run(ldaspec.parse(text, folder=tmp_path), training).write_outputs()) == 3
    ldaspec.run(ldaspec.parse('use "rule.json"\nsave "again.sql"', folder=tmp_path)).write_outputs()
    new = CASES["random 3"][2]
    first, again = (in_sqlite((tmp_path / name).read_text("utf-8"), new) for name in ("rule.sql", "again.sql"))
    pd.testing.assert_frame_equal(first, again)


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        (["method qda"], "only a linear rule is written as formulas, and this is `qda`"),
        (["method knn, lda"], "a `knn` rule can't be saved.*\n.*\nput `lda` or `logistic` first"),
        (["missing available"], "`missing available` needs another rule"),
        (['derive late = day > "2020-06-01"', "predictors x1, late"], "`late` is derived from dates"),
        (["predictors x1, X1"], "the columns `x1` and `X1` differ only in case"),
    ],
)
def test_what_cannot_be_written_out_is_refused_before_the_fit(statements, message):
    frame = gaussian_frame().assign(day=["2020-01-01", "2021-01-01"] * 30).rename(columns={"x3": "X1"})
    with pytest.raises(ldaspec.LdaspecError, match=message):
        check_inputs(ldaspec.parse("\n".join(["group group", 'save "rule.sql"', *statements])), frame)


def test_a_refusal_after_the_fit_writes_nothing(tmp_path):
    frame = gaussian_frame().replace({"group": {"b": "A"}})
    with pytest.raises(ldaspec.LdaspecError, match="the groups `A` and `a` differ only in case"):
        analyse(frame, "group group, similar = keep").save(tmp_path / "rule.json", tmp_path / "rule.sql")
    assert not list(tmp_path.iterdir())
