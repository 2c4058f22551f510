import pickle

import lxml.html
import numpy as np
import pypdf
import pytest
from command_line import ldaspec as command
from report_runs import cells, number, page, template, words
from support import analyse, arrays, gaussian_frame, refitted_posterior

import ldaspec
from ldaspec.report import case_reports, writer

FRAME = gaussian_frame(5, (30, 30, 30), 4, separation=1.2).round(2)
NEW = FRAME.drop(columns="group")[:3].assign(x1=[10.5, np.nan, 105], name=["whole", "part", "slip"])


def run(folder, text, new=NEW, frame=FRAME, threads=None):
    frame.assign(name=[f"t{row}" for row in range(len(frame))]).to_csv(folder / "data.csv", index=False)
    new.to_csv(folder / "new.csv", index=False)
    spec = ldaspec.parse(f'data "data.csv"\nid name\ngroup group\npredict "new.csv"\n{text}', folder=folder)
    return ldaspec.run(spec, threads=threads)


def pages(paths):
    return {path.stem: lxml.html.fromstring(path.read_text("utf-8")) for path in paths}


def test_each_case_has_its_own_numbers_and_nothing_of_the_others(tmp_path):
    results, seen = run(tmp_path, 'missing available\nreport "cases/{id}.html"\nsave "rule.json"'), []
    written = pages(results.write_outputs(lambda *step: seen.append(step))[1:])
    assert list(written) == ["whole", "part", "slip"] and ("Writing the case reports", 2, 3) in seen
    for name, html in written.items():
        case, ranked = results["lda.predictions"].loc[name], cells(html, "table-case_groups")
        assert [row[0] for row in ranked] == sorted("abc", key=lambda group: case[f"d2_{group}"])
        assert [number(row[3]) for row in ranked] == pytest.approx(sorted(case.filter(like="d2_")), abs=0.005)
        assert not {"whole", "part", "slip"} - {name} & {*words(html).replace(".", " ").split()}
    x, y = arrays(FRAME)
    predicted = refitted_posterior(x[:, 1:], y).argmax(axis=1)
    counts = [[int(cell.split()[0]) for cell in row[1:4]] for row in cells(written["part"], "table-case_confusion")[:3]]
    assert counts == [np.bincount(predicted[y == group], minlength=3).tolist() for group in range(3)]
    assert f"3 of the 4 predictors, with which the rule is right for {(predicted == y).mean():.1%}" in words(
        written["part"]
    )
    assert "it is most out of line in x1" in words(written["slip"])
    row, first = cells(written["whole"], "table-case_measurements")[0], results["lda.predictions"].predicted["whole"]
    assert row[:2] == ["x1", "10.5"] and number(row[2]) == pytest.approx(
        FRAME.x1[FRAME.group == first].mean(), abs=0.05
    )

    used = ldaspec.run(ldaspec.parse('use "rule.json"\npredict "new.csv"\nreport "used/{id}.html"', folder=tmp_path))
    again = pages(used.write_outputs())
    for table in ("groups", "measurements", "confusion"):
        assert cells(again["whole"], f"table-case_{table}") == cells(written["whole"], f"table-case_{table}")
    assert (
        "right for an estimated" in words(again["part"])
        and again["part"].get_element_by_id("figure-new_cases") is not None
    )


def test_no_id_leaves_the_folder_or_takes_the_file_of_another(tmp_path):
    ids = ["../up", "/etc/x", "a/b", "a_b", "A_B", "a_b", "a_b-2", "..", "CON", "{id}", "x" * 400, "x" * 401, "<b>"]
    new = NEW.iloc[[0] * len(ids)].assign(name=ids, x2=10 + np.arange(len(ids)) / 100)
    written = run(tmp_path, 'cv none\nreport "cases/{id}.html"', new).write_outputs()
    assert sorted(written) == sorted(path for path in tmp_path.rglob("*.html") if path.parent == tmp_path / "cases")
    assert len({path.name.casefold() for path in written}) == len(ids)
    own = [number(cells(html, "table-case_measurements")[1][1]) for html in pages(written).values()]
    assert own == pytest.approx(list(new.x2))


@pytest.mark.parametrize("name", ["summary", "../case"])
def test_a_case_cannot_replace_another_output(tmp_path, name):
    results = run(tmp_path, 'report "summary.html", "{id}.html", "_._case.html"', NEW[:1].assign(name=name))
    with pytest.raises(ldaspec.LdaspecError, match="two outputs"):
        results.write_outputs()
    assert not list(tmp_path.glob("*.html"))


@pytest.mark.parametrize(
    "lines",
    [
        "transform log, pca(2)\nmethod qda",
        "method knn(3), lda\ncv kfold(3)",
        'where group != "c"\nthreshold 0.1\nlabel group[a] = "Ours"',
        "predictors x1..x3\ntransform adjust(x4)",
    ],
)
def test_other_rules_and_unlabelled_rows_have_reports(tmp_path, lines):
    frame = FRAME.assign(group=FRAME.group.mask(FRAME.index == 7))
    written = pages(run(tmp_path, f'{lines}\nreport "{{id}}.html"', NEW[:2], frame).write_outputs())
    assert list(written) == ["whole", "part", "t7"][: 2 if "where" in lines else 3]
    assert "lacks the measurements to be classified" in words(written["part"])
    assert cells(written["whole"], "table-case_confusion") and "The star marks the new case" in words(written["whole"])


def test_a_case_of_a_split_has_the_rule_of_its_part(tmp_path):
    frame, new = FRAME.assign(site=["north", "south", "south"] * 30), NEW[::2].assign(site=["south", "north"])
    written = pages(run(tmp_path, 'split site\nreport "{id}.html"', new, frame).write_outputs())
    assert "fitted to 60 cases" in words(written["whole"]) and "fitted to 30 cases" in words(written["slip"])


@pytest.mark.parametrize(
    "lines",
    [
        'missing available\nreport "{id}.html", "whole.docx"\nreport "{id}-short.docx", sections = [summary]',
        'split site\nreport "{id}.html", template = "ours"\nreport "all.html", "of-{split}.html", template = summary',
    ],
)
def test_workers_write_the_same_bytes(tmp_path, monkeypatch, lines):
    template(tmp_path / "ours", {"template.toml": 'extends = "case"', "style.css": "h1 { color: teal }"})
    frame, new = FRAME.assign(site=["north", "south"] * 45), NEW[1:].assign(site=["south", "north"])
    results = run(tmp_path, lines, new, frame, threads=2)
    expected = {path: path.read_bytes() for path in results.write_outputs()}
    monkeypatch.setattr(writer, "_PAGES_WORTH_WORKERS", 2)
    monkeypatch.setattr(writer.ReportWriter, "page", lambda *_: pytest.fail("rendered in this process"))
    assert {path: path.read_bytes() for path in results.write_outputs()} == expected


def test_workers_are_not_sent_the_callers_tables():
    frame = FRAME.assign(site=["north", "south"] * 45)
    tested = gaussian_frame(6, (30, 30, 30), 4).assign(site="north", remark="never read")
    results = ldaspec.run(ldaspec.parse("group group\nsplit site"), frame, validate=tested, predict=tested[:3])
    assert b"never read" not in pickle.dumps(results.for_reports())
    assert words(page(results.for_reports())) == words(page(results))


def test_a_mistake_in_a_template_that_workers_meet_gets_its_message(tmp_path, monkeypatch):
    template(tmp_path / "ours", {"report.html": "<p>\n{{ titel }}"})
    monkeypatch.setattr(writer, "_PAGES_WORTH_WORKERS", 2)
    with pytest.raises(ldaspec.LdaspecError, match=r"(?s)`titel` is undefined.*report.html:2"):
        run(tmp_path, 'report "{id}.html", template = "ours"', threads=2).write_outputs()
    assert not list(tmp_path.glob("*.html"))


def test_the_command_writes_a_short_pdf_for_each(tmp_path):
    run(tmp_path, "")
    (tmp_path / "a.lda").write_text('data "data.csv"\nid name\ngroup group\npredict "new.csv"\n')
    assert command("run", str(tmp_path / "a.lda"), "-o", str(tmp_path / "{id}.pdf")).status == 0
    for name in NEW.name:
        pdf = pypdf.PdfReader(tmp_path / f"{name}.pdf")
        assert len(pdf.pages) <= 2 and f"case {name}" in pdf.pages[0].extract_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('report "a.html", template = case', "is for one case, and there are 3"),
        ('report "{id}/a.html"', "not in a folder's"),
        ('report "{id}.json"', "holds the whole run"),
        ('export "{id}.csv"', "only a `report`"),
    ],
)
def test_mistakes(tmp_path, text, message):
    with pytest.raises(ldaspec.LdaspecError, match=message):
        run(tmp_path, text).write_outputs()


def test_there_must_be_cases_but_not_too_many(tmp_path, monkeypatch):
    with pytest.raises(ldaspec.LdaspecError, match="there is none"):
        analyse(FRAME).write(tmp_path / "{id}.html")
    monkeypatch.setattr(case_reports, "LISTED_CASES", 2)
    with pytest.raises(ldaspec.LdaspecError, match="too many new cases"):
        analyse(FRAME, predict=NEW).write(tmp_path / "{id}.html")


def test_the_measurements_behind_components_are_not_taken_for_stand_ins(tmp_path):
    html = pages(run(tmp_path, 'transform pca(2)\nreport "{id}.html"').write_outputs())["part"]
    assert [row[0] for row in cells(html, "table-case_measurements")] == ["PC1", "PC2"]
