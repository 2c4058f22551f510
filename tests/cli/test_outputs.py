import errno
import json
import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from command_line import BIRDS, birds_csv, ldaspec, posix_only, write
from support import gaussian_frame

import ldaspec as api
from ldaspec.report.staging import staged_outputs


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def house():
    write("base/template.toml", "")
    write("base/parts/data.html", "<p>Ours</p>")
    write("house/template.toml", 'extends = "../base"')
    write("house/report.html", '<html>{% include "parts/" ~ "data.html" %}<img src="pictures/summary.svg">')
    write("house/pictures/summary.svg", '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"/>')
    return write("birds.lda", BIRDS + 'report "birds.html", template = "house"')


@pytest.mark.parametrize("output", ["house/report.html", "base/parts/data.html", "house/sections/summary.html"])
def test_no_report_replaces_or_hides_a_file_of_its_template(house, output):
    before = contents()
    for command in ("check", "run"):
        done = ldaspec(command, house, "--set", f'report "{output}", template = "house"')
        assert done.status == 2 and "would overwrite an input" in done.err
    results = api.run(house)
    for template in (None, "apa"):
        with pytest.raises(api.LdaspecError, match="would overwrite an input"):
            results.write(output, template=template)
    assert contents() == before


def test_no_figure_replaces_a_picture_of_the_template(house):
    before = contents()
    done = ldaspec("run", house, "--set", 'report "birds.html", template = "house", figures = "house/pictures"')
    assert done.status == 2 and "summary.svg would overwrite an input" in done.err
    assert contents() == before


def test_no_spec_replaces_the_template_or_a_part_of_the_data_of_another(house):
    write("a.lda", BIRDS + 'report "house/report.html"')
    write("parts/1.csv", Path("birds.csv").read_text())
    write("b.lda", 'data "parts/*.csv"\ngroup species')
    write("c.lda", BIRDS + 'export "parts/1.csv"')
    errors = ldaspec("check", ".").err
    assert "house/report.html, which is read by birds.lda" in errors and "parts/1.csv, which is read by b.lda" in errors


def test_outputs_may_lie_in_the_folder_of_their_template():
    write("style.css", "h1 { color: teal }")
    write("birds.lda", BIRDS + 'save "rule.json"\nreport "birds.html", template = "./", figures = "figures"')
    assert [ldaspec("run", "birds.lda").status for _ in range(2)] == [0, 0]


@posix_only
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666, 0o400])
def test_an_output_keeps_its_mode_and_is_never_more_open_on_the_way(mode):
    output = write("out.csv", "earlier")
    output.chmod(mode)
    os.utime(output, (0, 0))
    with staged_outputs() as stage:
        stage(output).write_text("new")
        assert stat.S_IMODE(stage(output).stat().st_mode) == 0o600
    assert (output.read_text(), stat.S_IMODE(output.stat().st_mode)) == ("new", mode)
    assert output.stat().st_mtime > 0


@posix_only
def test_every_kind_of_output_keeps_its_mode_and_a_new_one_follows_the_umask():
    names = ["a.csv", "a.parquet", "a.xlsx", "rule.json", "out.json"]
    for name in names:
        write(name, "earlier").chmod(0o600)
    exports = 'export "a.csv", "a.parquet", "a.xlsx"\n'
    assert (
        ldaspec("run", write("a.lda", BIRDS + exports + 'save "rule.json"\nreport "out.json", "new.json"')).status == 0
    )
    assert {stat.S_IMODE(os.stat(name).st_mode) for name in names} == {0o600}
    assert os.stat("new.json").st_mode == os.stat("a.lda").st_mode


@posix_only
def test_a_named_pipe_is_written_to_and_stays_a_pipe():
    os.mkfifo("out.json")
    # With more than a pipe holds, a reader that leaves is sure to be missed.
    spec = write("birds.lda", BIRDS + f'title "{"x" * 100_000}"')
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: open("out.json").close())
        assert "keep the program that reads it running" in ldaspec("run", spec, "-o", "out.json").err
        received = pool.submit(Path("out.json").read_text)
        assert ldaspec("run", spec, "-o", "out.json").status == 0
    assert json.loads(received.result())["values"]["data.rows_used"] == 30
    assert Path("out.json").is_fifo()


@posix_only
def test_a_device_is_written_to_and_stays_a_device():
    # A terminal of the test's own stands for any device.
    screen, terminal = os.openpty()
    os.symlink(os.ttyname(terminal), "screen.csv")
    with staged_outputs() as stage:
        stage(Path("screen.csv")).write_text("shown")
    assert os.read(screen, 100) == b"shown" and Path("screen.csv").is_char_device()
    os.close(screen), os.close(terminal)


def test_a_full_disk_gets_a_message_and_leaves_the_earlier_outputs(monkeypatch):
    def full(path, _):
        raise OSError(errno.ENOSPC, "no room")

    write("birds.lda", BIRDS + 'export "cases.csv"\nreport "out.json"')
    write("cases.csv", "earlier")
    before = contents()
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", full)
        done = ldaspec("run", "birds.lda")
    assert done.status == 2 and "out.json: No space left" in done.err and "make room" in done.err
    assert contents() == before
    assert ldaspec("run", "birds.lda").status == 0


@pytest.mark.parametrize("locked", ["cases.csv", "out.xlsx", "out.json"])
def test_an_output_that_is_open_elsewhere_leaves_no_mix_of_old_and_new(monkeypatch, locked):
    def replace_as_on_windows(*paths, replace=os.replace):
        if locked in (Path(path).name for path in paths):
            raise PermissionError(errno.EACCES, "in use")
        replace(*paths)

    write("birds.lda", BIRDS + 'export "cases.csv"\nsave "new.json"\nreport "out.xlsx", "out.json"')
    for name in ("cases.csv", "out.xlsx", "out.json"):
        write(name, "earlier")
    before = contents()
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace_as_on_windows)
        done = ldaspec("run", "birds.lda")
    assert done.status == 2 and locked in done.err and "close it" in done.err
    assert contents() == before
    assert ldaspec("run", "birds.lda").status == 0
    assert contents().keys() == {*before, Path("new.json")} and b"earlier" not in contents().values()


def test_reading_a_text_file_reports_how_many_of_its_rows_are_done():
    head, body = birds_csv().split("\n", 1)
    write("birds.csv", f"{head}\n{body * 1000}")
    steps = []
    api.run(api.parse(BIRDS + "allow repeated_rows"), batch_rows=2000, progress=lambda *step: steps.append(step))
    done, totals = zip(*((done, total) for label, done, total in steps if label == steps[0][0] and done), strict=True)
    assert len(done) > 3 and list(done) == sorted(done) and done[-1] == 30_000
    assert totals == pytest.approx([30_000] * len(done), rel=0.02)


def test_a_gzipped_file_reports_about_how_many_rows_it_has():
    gaussian_frame(sizes=(15_000, 15_000)).round(4).to_csv("rows.csv.gz", index=False)
    steps = []
    api.run(api.parse('data "rows.csv.gz"\ngroup group'), batch_rows=2000, progress=lambda *step: steps.append(step))
    totals = [total for label, done, total in steps if label == steps[0][0] and done]
    assert len(totals) > 3 and totals == pytest.approx([30_000] * len(totals), rel=0.15)


@pytest.mark.parametrize(
    ("statement", "stage"), [("method rda", "Fitting rda"), ("transform pca(auto)", "Preparing the predictors")]
)
def test_tuning_counts_its_folds_and_leaves_room_for_the_last_fit(statement, stage):
    steps = []
    api.run(
        api.parse(f"group group\n{statement}\ncv kfold(2)"), gaussian_frame(), progress=lambda *step: steps.append(step)
    )
    done, totals = zip(*((done, total) for label, done, total in steps if label == stage and done), strict=True)
    assert len(done) >= 5 and list(done) == list(range(1, len(done) + 1)) and set(totals) == {len(done) + 1}


@pytest.mark.parametrize("name", ["cases.csv", "cases.xlsx", "cases.parquet"])
def test_writing_every_case_reports_its_progress(name):
    steps = []
    results = api.run(write("a.lda", BIRDS + f'export "{name}"\nreport "out.json"'), batch_rows=10)
    results.write_outputs(progress=lambda *step: steps.append(step))
    done, totals = zip(*(step[1:] for step in steps if step[0] == f"Writing {name}"), strict=True)
    assert set(totals) == {30} and len(done) >= 3 and list(done) == sorted(set(done)) and done[-1] == 30
