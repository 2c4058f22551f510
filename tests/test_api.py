import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import SPECS, analyse, assert_same_results, gaussian_frame
from threadpoolctl import threadpool_info

import ldaspec


def test_pandas_polars_arrow_and_a_file_give_the_same_results(tmp_path):
    frame = gaussian_frame()
    frame.to_csv(tmp_path / "rows.csv", index=False)
    expected = ldaspec.run(ldaspec.parse('data "rows.csv"\ngroup group', folder=tmp_path))
    for table in (frame, pl.from_pandas(frame), pa.Table.from_pandas(frame)):
        results = analyse(table)
        assert_same_results(expected, results)
        pd.testing.assert_frame_equal(results.predict(table), expected.predict(frame))


def test_a_table_replaces_the_data_statement_and_is_left_as_it_was():
    skulls = pd.read_csv(SPECS / "data/skulls.csv")[::2].astype({"breadth": float})
    before = skulls.copy(deep=True)
    assert ldaspec.run(SPECS / "skulls.lda", skulls)["data.rows_used"] == 75
    pd.testing.assert_frame_equal(skulls, before)


def test_nothing_is_written_until_asked(tmp_path):
    (tmp_path / "a.lda").write_text('group group\nexport "cases.csv"\nsave "rule.json"\nreport "a.json"')
    results = ldaspec.run(tmp_path / "a.lda", gaussian_frame())
    assert [path.name for path in tmp_path.iterdir()] == ["a.lda"]
    assert results.write(tmp_path / "b.html") == [tmp_path / "b.html"]
    assert sorted(path.name for path in results.write_outputs()) == ["a.json", "cases.csv", "rule.json"]
    assert len(list(tmp_path.iterdir())) == 5


def test_a_failed_write_leaves_every_earlier_output_as_it_was(tmp_path):
    (tmp_path / "a.lda").write_text('group group\nexport "cases.csv"\nreport "a.html", template = "broken/"')
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken/report.html").write_text("{{ 1 / }}")
    (tmp_path / "cases.csv").write_text("earlier")
    with pytest.raises(ldaspec.LdaspecError):
        ldaspec.run(tmp_path / "a.lda", gaussian_frame()).write_outputs()
    assert (tmp_path / "cases.csv").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.lda", "broken", "cases.csv"]


def test_an_input_is_never_overwritten(tmp_path):
    gaussian_frame().to_csv(tmp_path / "rows.csv", index=False)
    results = ldaspec.run(ldaspec.parse('data "rows.csv"\ngroup group', folder=tmp_path))
    with pytest.raises(ldaspec.LdaspecError, match="would overwrite an input"):
        results.export(tmp_path / "rows.csv")


def test_an_absent_name_says_why():
    results = analyse(gaussian_frame(sizes=(3, 20)))
    with pytest.raises(KeyError, match=r"did you mean `lda\.cv\.accuracy`"):
        results["lda.cv.acuracy"]
    with pytest.raises(KeyError, match="each group's own covariance"):
        results["box_m.p"]


def test_the_one_exception_carries_every_diagnostic_with_its_place():
    with pytest.raises(ldaspec.LdaspecError) as caught:
        ldaspec.parse("group g\npriors eqaul\ncv lo")
    assert [(one.span.line, one.span.text) for one in caught.value.diagnostics] == [(2, "eqaul"), (3, "lo")]


def test_a_notebook_shows_the_report():
    shown = analyse(gaussian_frame(), 'title "Three groups"')._repr_html_()
    assert shown.startswith("<iframe srcdoc=")
    assert "Three groups" in shown


def test_a_notebook_and_write_follow_the_first_report_but_for_its_figures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = analyse(gaussian_frame(), 'report "a.html", sections = [summary], figures = "pictures"')
    assert "Assumptions" not in results._repr_html_()
    assert results.write("b.html") == list(tmp_path.iterdir())


def test_a_polars_category_can_be_the_id():
    frame = gaussian_frame()
    frame["ring"] = [f"r{row}" for row in range(len(frame))]
    results = analyse(pl.from_pandas(frame).cast({"ring": pl.Categorical}), "id ring")
    assert_same_results(analyse(frame, "id ring"), results)
    assert list(results.cases.reset_index()["id"]) == list(frame.ring)


def test_no_name_is_both_a_result_and_a_namespace():
    names = set(
        analyse(gaussian_frame(), "method lda, logistic", "select forward", "predict case(x1 = 9, x2 = 9, x3 = 9)")
    )
    assert not names & {name.rsplit(".", depth)[0] for name in names for depth in range(1, name.count(".") + 1)}


def process_state():
    return {library["filepath"]: library["num_threads"] for library in threadpool_info()}, list(warnings.filters)


def test_runs_that_overlap_leave_the_process_as_they_found_it():
    analyse(gaussian_frame())  # loads the libraries
    before, both_running = process_state(), threading.Barrier(2)

    def run(_):
        return analyse(gaussian_frame(), progress=lambda step, *_: step == "Scoring rows" and both_running.wait(60))

    with ThreadPoolExecutor(2) as pool:
        assert_same_results(*pool.map(run, range(2)))
    assert process_state() == before


@pytest.mark.parametrize("name", ["birds.csv", "birds.parquet"])
@pytest.mark.parametrize("label", ["Reading the data", "Taking moments"])
def test_a_file_that_changes_during_a_run_stops_it(tmp_path, name, label):
    def save(seed):
        frame = gaussian_frame(seed).round(2)
        frame.to_csv(tmp_path / name, index=False) if name.endswith("csv") else frame.to_parquet(tmp_path / name)

    save(1)
    spec = ldaspec.parse(f'data "{name}"\ngroup group', folder=tmp_path)
    with pytest.raises(ldaspec.LdaspecError, match=f"{name} changed while"):
        ldaspec.run(spec, progress=lambda now, *_: now == label and save(2))
