"""`split`, from the spec to its files. `tests/data/test_parts.py` holds each part to the same spec with `where`."""

import json
import pickle
import re
from pathlib import Path

import docx
import numpy as np
import openpyxl
import pandas as pd
import pypdf
import pytest
from command_line import ldaspec as command
from command_line import write
from hypothesis import given
from hypothesis import strategies as st
from report_runs import cells, page, section, words
from support import analyse, gaussian_frame, notices

import ldaspec
from ldaspec.analyses.cases import interleaving
from ldaspec.data.readers.delimited import DelimitedTable
from ldaspec.language.split import file_names
from ldaspec.report import workers
from ldaspec.report.formats import pdf

SPEC = 'data "d.csv"\ngroup group\npredictors x1..x3\nsplit site\n'


def sites(seed=0):
    """`south` has no group `c`, `tiny` has one group only, and two rows have no site."""
    frame = gaussian_frame(seed, (50, 50, 30)).assign(site=np.resize(["north", "south"], 130))
    frame.loc[frame["group"] == "c", "site"] = "north"
    frame.loc[frame.index[frame["group"] == "a"][:3], "site"] = "tiny"
    frame.loc[frame.index[frame["group"] == "b"][:2], "site"] = None
    return frame


FRAME, NEW = sites(), sites(1)
SOUND = FRAME[FRAME.site.isin(["north", "south"])]


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("d.csv", index=False)
    NEW.to_csv("new.csv", index=False)


def run(text="", **options):
    return ldaspec.run(ldaspec.parse(SPEC + text), **options)


def alone(site, text=""):
    return ldaspec.run(ldaspec.parse(SPEC.replace("split site", f'where site == "{site}"') + text))


def test_the_summary_has_each_parts_verdict_and_a_failed_part_its_reason():
    results = run()
    assert list(results["split.summary"].index) == ["north", "south", "tiny"]
    assert list(results.parts) == ["north", "south"]
    for site in results.parts:
        one = alone(site)
        names = ["data.cases", *(f"verdict.{name}" for name in results["split.summary"].columns[1:])]
        assert list(results["split.summary"].loc[site]) == pytest.approx([one[name] for name in names])
    assert results["split.summary"].loc["tiny"].isna().all()
    assert "`tiny` can't be fitted: `group` has only one group" in notices(results, "part_failed")[0]
    assert notices(results, "no_part")[0].startswith("2 rows (rows ")


def test_fifty_parts_read_each_file_once(monkeypatch):
    frame = gaussian_frame(2, (300, 300), 2).assign(site=lambda rows: rows.groupby("group").cumcount() % 50)
    frame.to_csv("d.csv", index=False)
    frame.assign(x1=frame.x1 + 0.1).to_csv("new.csv", index=False)
    read, pieces = [], DelimitedTable.pieces
    monkeypatch.setattr(
        DelimitedTable, "pieces", lambda self, *rest: read.append(self.path.name) or pieces(self, *rest)
    )
    text = 'data "d.csv"\ngroup group\nsplit site\nnondetects 0.5, codes = ["nd"]\nexport "all.csv"\n'
    results = ldaspec.run(ldaspec.parse(text + 'predict "new.csv", to = "scored.csv"'))
    results.write_outputs()
    assert len(results.parts) == 50 and results.parts["7"]["data.predictors"] == ["x1", "x2"]
    assert read == ["d.csv", "new.csv"]


def test_a_check_applies_to_every_part_and_a_failure_names_it():
    results = run(
        "expect groups[c, n] > 5\nexpect split.summary[north, n] > data.cases\nexpect split.summary[north, n] > 1"
    )
    outcomes = [(check.part, check.passed) for check in results.checks]
    assert outcomes[:3] == [("north", True), ("south", False), ("tiny", False)]
    assert outcomes[3:] == [("north", False), ("south", True), ("tiny", False), (None, True)]
    assert "check failed in `south`" in results.checks[1].diagnostic.message
    assert [check.passed for check in results.parts["north"].checks] == [True, False]
    with pytest.raises(ldaspec.LdaspecError, match="has no row `d`"):
        run("expect groups[d, n] > 5")


@pytest.mark.parametrize("parts", [["north", "south", "west", None], ["south"] * 4, ["west"] * 4])
def test_a_kept_column_never_stands_for_a_result_of_any_part(parts):
    kept = {"predicted": 5, "typicality": "high", "posterior_c": 2, "split": "s"}
    NEW[:4].assign(site=parts, **kept).to_csv("few.csv", index=False)
    run('predict "few.csv", to = "scored.csv", keep = all\nexport "all.csv", keep = [group]').write_outputs()
    scored, exported = pd.read_csv("scored.csv"), pd.read_csv("all.csv")
    for name, value in kept.items():
        assert list(scored[f"{name}_input"]) == [value] * 4 and value not in list(scored.get(name, []))
    assert list(exported.group_input) == list(FRAME.group)
    assert exported.group[~FRAME.site.isin(["north", "south"])].isna().all()


@pytest.mark.parametrize("window", [7, 65_536])
def test_new_cases_go_to_their_own_parts_rule_and_none_is_lost(window, monkeypatch):
    monkeypatch.setattr(interleaving, "_WINDOW", window)
    results = run(
        'predict "new.csv", to = "scored.csv", keep = [x1]\nvalidate "new.csv"\nexport "all.csv"', batch_rows=9
    )
    results.write_outputs()
    scored, exported, through_python = pd.read_csv("scored.csv"), pd.read_csv("all.csv"), results.predict(NEW)
    assert list(scored.id) == list(exported.id) == list(range(1, 131))
    assert list(scored.x1) == pytest.approx(list(NEW.x1))
    for site in ("north", "south"):
        one, rows = alone(site, 'validate "new.csv"'), NEW.site == site
        expected = one.predict(NEW[rows])
        for table in (scored, through_python):
            pd.testing.assert_frame_equal(table[rows][expected.columns[1:]], expected.iloc[:, 1:], check_dtype=False)
        assert results.parts[site]["lda.validation.accuracy"] == one["lda.validation.accuracy"]
        assert results.parts[site]["lda.new.n"] == rows.sum()
        cases = one.cases[FRAME.site == site].iloc[:, 1:]
        pd.testing.assert_frame_equal(exported[exported.split == site][cases.columns], cases, check_dtype=False)
    assert set(scored.status[~NEW.site.isin(results.parts)]) == {"incomplete"}
    assert list(exported.split.fillna("")) == list(FRAME.site.fillna(""))
    assert any("5 rows of new.csv" in message for message in notices(results, "no_part"))


def test_a_part_lists_its_new_cases_however_late_they_come():
    late = pd.concat([NEW[NEW.site == "north"]] * 20 + [NEW[NEW.site == "south"][:1]])
    late.to_csv("new.csv", index=False)
    results = run('predict "new.csv"\npredict case(site = "south", x1 = 9, x2 = 9, x3 = 9)')
    assert list(results.parts["south"]["lda.predictions"].index) == [str(len(late)), str(len(late) + 1)]
    assert len(results.parts["north"]["lda.predictions"]) == 1000


def test_a_part_with_no_new_cases_has_no_such_results():
    NEW[NEW.site == "north"].to_csv("new.csv", index=False)
    results = run('predict "new.csv", to = "{split}.csv"\nvalidate "new.csv"\nreport "all.html"')
    results.write_outputs()
    assert "lda.new.n" not in results.parts["south"] and "lda.validation.accuracy" not in results.parts["south"]
    assert len(pd.read_csv("north.csv")) == results.parts["north"]["lda.new.n"]


def test_each_part_gets_its_own_files_inside_the_folder():
    names = {"north": "../up", "south": ".._up", "tiny": "CON"}
    FRAME.replace({"site": names}).to_csv("d.csv", index=False)
    outputs = 'report "r/{split}/r.json", "{split}.html", figures = "f"\nsave "{split}.json"\nexport "{split}.csv"\n'
    assert (
        command("run", write("s.lda", SPEC + outputs), "--out-dir", "out", "--set", 'report "{split}/r.json"').status
        == 0
    )
    written = sorted(path.as_posix() for path in Path("out").rglob("*.*") if path.is_file())
    assert written == sorted(
        f"out/{name}{end}" for name in ("_._up", "_._up-2") for end in (".csv", ".json", "/r.json")
    )
    assert sorted(path.name for path in Path().iterdir()) == ["d.csv", "new.csv", "out", "s.lda"]
    groups = {len(ldaspec.load(f"out/{name}.json").groups) for name in ("_._up", "_._up-2")}
    assert groups == {2, 3}


@given(
    st.lists(st.text("aA./\\ :-_2İßnul\u0301{}", min_size=1, max_size=4) | st.just("é" * 200), unique=True, max_size=30)
)
def test_names_for_files_are_safe_and_distinct(values):
    names = file_names(values)
    assert len({name.casefold() for name in names.values()}) == len(values)
    for name in names.values():
        assert re.fullmatch(r"(?![-. ]|nul$)[^/\\:{}]+(?<![. ])", name) and len(name.encode()) < 120


def test_a_value_never_names_an_input():
    FRAME.replace({"site": {"north": "d"}}).to_csv("d.csv", index=False)
    with pytest.raises(ldaspec.LdaspecError, match=r"writing d\.csv would overwrite an input"):
        run('export "{split}.csv"').write_outputs()
    assert not Path("south.csv").exists()


def test_one_report_compares_the_parts_and_then_has_each():
    results = run(
        'label site[north] = "N <b>"\nlabel site = "Site"\nnote "Once."\nplot histogram(x1)\nexpect data.cases > 1'
    )
    html = page(results)
    assert [row[0] for row in cells(html, "table-summary")] == ["N <b>", "south", "tiny"]
    assert "No rule could be fitted for tiny" in section(results, "summary")
    assert [words(heading) for heading in html.xpath("//section[@class='part']/h2")] == ["N <b>", "south"]
    ids = html.xpath("//*[not(ancestor-or-self::svg)]/@id")
    assert len(ids) == len(set(ids)) and {link[1:] for link in html.xpath("//a/@href[starts-with(., '#')]")} <= set(ids)
    text = words(html.find(".//main"))
    assert text.count("Accuracy was estimated by") == text.count("Once.") - 1 == 1
    assert html.xpath("//figure/@id[contains(., 'plot')]") == ["figure-plot1-part1", "figure-plot1-part2"]
    own = section(alone("south"), "distances")
    assert own.removeprefix("Distances") in section(results, "part2")


@pytest.mark.parametrize("template", ["summary", "teaching"])
def test_every_template_compares_the_parts_once_and_has_each(template):
    html = page(run("select forward"), template=template)
    text = words(html.find(".//main"))
    assert text.count("the share of cases classified correctly is") == 1
    assert text.count("Predictors were chosen by") == (template != "summary")
    assert [words(heading) for heading in html.xpath("//section[@class='part']/h2")] == ["north", "south"]


def test_every_format_has_the_parts(tmp_path):
    results = run('where x1 > 0\nreport "a.json", "a.xlsx", "a.docx", "a.pdf", sections = [summary]')
    results.write_outputs()
    document = json.loads(Path("a.json").read_text())
    assert document["parts"]["south"]["values"]["lda.cv.accuracy"] == alone("south")["lda.cv.accuracy"]
    again = ldaspec.run(ldaspec.parse(document["parts"]["south"]["provenance"]["spec"]))
    assert again["verdict.groups_p"] == pytest.approx(results.parts["south"]["verdict.groups_p"])
    rows = list(openpyxl.load_workbook("a.xlsx")["lda.cv.confusion"].values)[3:]
    assert rows[0] == ("Part", "", "a", "b", "c") and [row[0] for row in rows[1:]] == ["north"] * 3 + ["south"] * 2
    headings = [one.text for one in docx.Document("a.docx").paragraphs if one.style.name == "Heading 1"]
    assert {"north", "south"} <= set(headings)
    assert "for each site" in " ".join(pypdf.PdfReader("a.pdf").pages[0].extract_text().split())


def test_the_pdfs_of_the_parts_are_laid_out_by_two_workers(monkeypatch):
    started, start = [], workers._started
    monkeypatch.setattr(workers, "_started", lambda engine: started.append(start(engine)) or started[-1])
    monkeypatch.setattr(pdf, "load_engine", None)
    run('report "{split}.pdf", sections = [summary]', threads=2).write_outputs()
    assert len(started) == 2 and all(process.poll() is not None for process in started)
    for site in ("north", "south"):
        assert f"d: {site}" in pypdf.PdfReader(f"{site}.pdf").pages[0].extract_text()


def test_plan_and_diff_know_the_parts():
    spec = write("s.lda", SPEC + 'report "a.json"')
    assert "Read d.csv once, and divide its rows by site [1 pass]" in command("plan", spec).out
    assert "3 parts" in command("run", spec).out
    assert command("diff", "a.json", spec).status == 0
    changed = command("diff", spec, write("t.lda", SPEC + "priors proportional"))
    assert changed.status == 1 and "north: groups[" in changed.out and "Cases that changed" in changed.out


def test_results_with_parts_survive_pickling():
    results = analyse(SOUND, "predictors x1..x3", "split Site")
    restored = pickle.loads(pickle.dumps(results))
    pd.testing.assert_frame_equal(restored.predict(NEW), results.predict(NEW))
    pd.testing.assert_frame_equal(restored.parts["south"].cases, results.parts["south"].cases)
    assert list(results.cases.index) == list(SOUND.index)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SPEC + 'save "rule.json"', r'as in "rule-\{split\}.json"'),
        ('data "d.csv"\ngroup group\nreport "{split}.pdf"', "the spec has no `split`"),
        ('data "d.csv"\nsplit site', "`split` needs groups"),
        ('data "d.csv"\ngroup site\nsplit site', "can't be the `group` column too"),
        (SPEC + "cv by(site)", "can't be the `cv` column too"),
        ('data "d.csv"\ngroup group\nsplit x1\npredictors x1, x2', "`x1` is the `split` column"),
        ('data "d.csv"\ngroup group\nsplit x1', "none of the 130 parts can be fitted; in `"),
        (SPEC + "where is_missing(site)", "no row among those that `where` keeps has a value of `site`"),
        (SPEC + 'where site != "tiny"\npriors a = 1, z = 2', "no group is labelled `z`"),
        (SPEC + "predict case(x1 = 1, x2 = 1, x3 = 1)", "this case lacks `site`"),
    ],
)
def test_a_mistake_with_split(text, message):
    with pytest.raises(ldaspec.LdaspecError, match=message):
        ldaspec.run(ldaspec.parse(text))
