import json
import os
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

import pytest
from command_line import BIRDS, COMMAND, birds_csv, ldaspec, ldaspec_process, patched_process, posix_only, write

from ldaspec.cli.run.jobs import Job, Options

JSON = 'report "out.json"\n'


def results(name):
    return json.loads(Path(name).read_text(encoding="utf-8"))


def test_a_run_loads_no_tool_of_numpy_until_it_is_asked_for():
    script = """
import sys
from ldaspec.cli.main import dispatch
assert dispatch(["run", "birds.lda"]) == 0 and "scipy.special" in sys.modules
assert not {"numpy.f2py", "numpy.testing"} & set(sys.modules)
sys.modules["numpy"].testing.assert_equal(1, 1)
"""
    write("birds.lda", BIRDS + JSON)
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_run_prints_a_summary():
    done = ldaspec("run", write("birds.lda", BIRDS + JSON + 'title "Garden birds"\nexpect lda.cv.accuracy == 1'))
    assert (done.status, done.err) == (0, "")
    assert done.out.startswith("Garden birds\n  30 rows, 2 groups, 2 predictors.\n")
    assert done.out.endswith("  1 of 1 check passed.\n  Wrote out.json\n")


def test_the_summary_has_the_comparison_and_a_new_cases_group():
    out = ldaspec("run", write("birds.lda", BIRDS + JSON + "method lda, qda\npredict case(wing = 51, tail = 50)")).out
    assert "QDA" in out and "\n  The new case is assigned to wren (" in out


def test_warnings_are_in_the_summary_and_quiet_prints_nothing():
    write("birds.csv", birds_csv().replace("robin", "", 12))
    spec = write("birds.lda", BIRDS + JSON)
    out = ldaspec("run", spec).out
    warnings = [notice["message"] for notice in results("out.json")["notices"] if notice["level"] == "warning"]
    assert warnings and all(f"warning: {warning}" in out for warning in warnings)
    assert ldaspec("run", spec, "--quiet") == (0, "", "")


def test_a_failed_check_is_shown_with_its_value_and_the_report_is_written():
    done = ldaspec("run", write("birds.lda", BIRDS + JSON + "expect data.rows_used > 99"), "--quiet")
    assert done.status == 1
    assert "birds.lda:4:8" in done.err and "30" in done.err
    assert results("out.json")["checks"][0]["passed"] is False


def test_mistakes_in_the_spec_and_its_columns_come_together_and_nothing_is_written():
    done = ldaspec("run", write("birds.lda", BIRDS + "predictors wign\ncv lo"))
    assert (done.status, done.out) == (2, "")
    assert "`wing`" in done.err and "`loo`" in done.err
    assert sorted(os.listdir()) == ["birds.csv", "birds.lda"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "absent.lda"], "can't read absent.lda"),
        (["run", "birds.lda", "-o", "birds.csv"], "can't tell the format"),
        (["run", "birds.lda", "--template", "absent"], "no template named `absent`"),
        (["run", "birds.lda", "--set", "priors=equal"], "write: priors equal"),
        (["run", "birds.lda", "other.lda", "-o", "a.json"], "--out-dir"),
        (["run", "birds.lda", "--set", 'title "\udcff"'], "isn't UTF-8"),
        (["run", "empty"], "no .lda files"),
        (["run"], "Missing argument"),
        (["plan", "empty"], "can't read empty"),
        (["check", "birds.csv"], "error"),
        (["predict", "birds.csv", "birds.csv", "-o", "out.csv"], "birds.csv"),
    ],
)
def test_a_bad_command_line_gets_status_2(arguments, words):
    write("birds.lda", BIRDS)
    write("other.lda", BIRDS)
    Path("empty").mkdir()
    done = ldaspec(*arguments)
    assert done.status == 2
    assert words in done.err


def test_a_fault_of_ours_gets_an_apology_and_status_3(monkeypatch):
    monkeypatch.setattr("ldaspec.api.run", lambda *_, **__: 1 / 0)
    monkeypatch.setattr("ldaspec.running.inputs.check_inputs", lambda *_: 1 / 0)
    for command in ("run", "plan"):
        done = ldaspec(command, write("birds.lda", BIRDS + JSON))
        assert done.status == 3
        assert "sorry" in done.err and "ZeroDivisionError" in done.err and "Traceback" not in done.err


def test_an_output_option_keeps_the_options_of_the_report_in_its_format():
    spec = write("birds.lda", BIRDS + 'report "a.html", digits = 2\nreport "a.pdf", paper = letter')
    options = Options(outputs=(Path("b.pdf"), Path("b.docx")), template="apa")
    found = [(one.file.written, one.paper, one.digits, one.template) for one in Job(spec, options).draft.spec.reports]
    assert found == [("b.pdf", "letter", None, "apa"), ("b.docx", "a4", 2, "apa")]


def test_out_dir_takes_every_output_and_a_saved_rule_can_be_applied():
    write("birds.lda", BIRDS + JSON + 'export "x/cases.csv"\nsave "rule.json"\npredict "birds.csv", to = "scored.csv"')
    assert ldaspec("run", "birds.lda", "--out-dir", "build", "--set", "priors proportional").status == 0
    assert sorted(os.listdir("build")) == ["cases.csv", "out.json", "rule.json", "scored.csv"]
    assert sorted(os.listdir()) == ["birds.csv", "birds.lda", "build"]
    assert "priors proportional" in results("build/out.json")["provenance"]["spec"]

    assert ldaspec("predict", "build/rule.json", "birds.csv", "-o", "again.csv").status == 0
    assert Path("again.csv").read_bytes() == Path("build/scored.csv").read_bytes()
    assert ldaspec("predict", "build/rule.json", "birds.csv", "-o", "birds.csv").status == 2
    assert Path("birds.csv").read_text() == birds_csv()


def test_templates_are_listed_and_a_new_one_can_be_used():
    listed = [line.split()[0] for line in ldaspec("templates").out.splitlines()]
    assert listed == ["default", "full", "summary", "apa", "manuscript", "teaching", "case"]
    assert ldaspec("templates", "new", "house").status == 0
    assert ldaspec("run", write("birds.lda", BIRDS), "--template", "house", "-o", "out.html").status == 0
    assert "robin" in Path("out.html").read_text(encoding="utf-8")


def test_a_folder_of_specs_runs_past_failures_and_ends_with_a_table():
    write("specs/shared.lda", "group species")
    start = 'include "shared.lda"\ndata "../birds.csv"\n'
    write("specs/a_month.lda", 'use "rule.json"\npredict "../birds.csv"\nreport "month.json"')
    write("specs/bad.lda", start + "cv lo")
    write("specs/fails.lda", start + 'report "fails.json"\nexpect data.rows_used == 1')
    write("specs/fit.lda", start + 'report "fit.json"\nsave "rule.json"')
    write("specs/twin1.lda", start + 'report "twin.json"')
    write("specs/twin2.lda", start + 'report "twin.json"')
    write("specs/.hidden/other.lda", "nonsense")
    done = ldaspec_process("run", "specs")
    table = {Path(line.split()[0]).stem: line.split()[1] for line in done.out.splitlines()[:-2]}
    assert table == {
        "a_month": "ok",
        "bad": "error",
        "fails": "failed",
        "fit": "ok",
        "twin1": "error",
        "twin2": "error",
    }
    assert done.out.endswith("6 specs: 2 ok, 1 failed a check, 3 stopped with an error.\n")
    assert done.status == 2
    assert "also written by" in done.err and "\x1b" not in done.out + done.err
    assert sorted(path.name for path in Path("specs").glob("*.json")) == [
        "fails.json",
        "fit.json",
        "month.json",
        "rule.json",
    ]


def test_no_spec_overwrites_the_data_of_another_and_out_dir_keeps_subfolders_and_saved_rules():
    for folder in ("one", "two"):
        write(f"{folder}/birds.lda", 'data "../birds.csv"\ngroup species\n' + JSON)
    write("other.csv", birds_csv())
    write("third.lda", 'data "other.csv"\ngroup species\nexport "birds.csv"\nreport "third.json"')
    write("fit.lda", BIRDS + 'save "rule.json"\nreport "fit.json"')
    write("month.lda", 'use "rule.json"\npredict "birds.csv"\nreport "month.json"')
    assert "which is read by" in ldaspec("check", ".").err
    assert ldaspec_process("run", ".", "--out-dir", "build").status == 0
    assert Path("build/one/out.json").exists() and Path("build/two/out.json").exists()


def test_check_passes_shared_settings_and_a_rule_that_is_yet_to_be_saved():
    write("shared.lda", "priors equal")
    write("fit.lda", BIRDS + 'include "shared.lda"\nsave "rule.json"')
    write("month.lda", 'use "rule.json"\npredict "birds.csv"')
    assert ldaspec("check", ".") == (0, "Checked 2 specs: no mistakes.\n", "")


@posix_only
def test_a_worker_that_is_killed_costs_only_its_own_spec():
    for name in "abc":
        write(f"{name}.lda", BIRDS + f'report "{name}.json"')
    patch = "real = ldaspec.api.run\n"
    patch += "ldaspec.api.run = lambda spec, **k: os._exit(9) if spec.title == 'a' else real(spec, **k)"
    with patched_process(patch, "run", ".", stderr=subprocess.PIPE, text=True) as process:
        assert "a.lda was killed" in process.communicate(timeout=120)[1]
    assert process.returncode == 3
    assert sorted(path.name for path in Path().glob("*.json")) == ["b.json", "c.json"]


@posix_only
def test_a_terminal_gets_colour_and_after_a_second_progress():
    write("birds.lda", BIRDS + JSON)
    patch = (
        "real = ldaspec.api.run\n"
        "def slow(spec, **k):\n"
        "    k['progress']('Counting', 0, 4); k['progress']('Counting', 1, 4)\n"
        "    while not os.path.exists('seen'): time.sleep(0.05)\n"
        "    return real(spec, **k)\n"
        "ldaspec.api.run = slow"
    )
    screen, terminal = os.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm"}
    with patched_process(patch, "run", "birds.lda", stdout=terminal, stderr=terminal, env=environment):
        os.close(terminal)
        shown = b""
        while b"Wrote" not in shown:
            shown += os.read(screen, 4096)
            if b"Counting 25%, about 1 s left" in shown:
                Path("seen").touch()
    os.close(screen)
    assert b"\x1b[1mbirds\x1b[0m" in shown


@posix_only
def test_watch_runs_a_spec_that_saves_a_rule_before_one_that_uses_it():
    write("a.lda", 'use "rule.json"\npredict "birds.csv"\nreport "a.json"')
    write("b.lda", BIRDS + 'save "rule.json"\nreport "b.json"')
    command = [*COMMAND, "run", ".", "--watch"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        first_round = "".join(takewhile(lambda line: "Watching" not in line, process.stdout))
        process.terminate()
    assert first_round.count("Wrote") == 2


@posix_only
def test_watch_reruns_on_each_kind_of_change_and_survives_a_mistake():
    ldaspec("templates", "new", "house")
    write("shared.lda", "seed 1")
    spec = BIRDS + 'include "shared.lda"\nreport "out.json", template = "house"\n'
    write("birds.lda", spec)
    command = [*COMMAND, "run", "birds.lda", "--watch"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:

        def next_run():
            lines = []
            while "Watching" not in (line := process.stdout.readline()):
                assert line, lines
                lines.append(line)
            return "".join(lines)

        try:
            assert "30 rows" in next_run()
            write("birds.lda", spec + "cv lo")
            assert "did you mean `loo`?" in next_run()
            write("birds.lda", spec)
            assert "Wrote" in next_run()
            write("birds.csv", birds_csv() + "W16,wren,50,50\n")
            assert "31 rows" in next_run()
            write("shared.lda", "seed 22")
            next_run()
            assert results("out.json")["provenance"]["seed"] == 22
            write("house/extra.css", "")
            assert "Wrote" in next_run()
        finally:
            process.terminate()


def test_a_trial_writes_only_what_the_command_line_names():
    outputs = 'save "rule.json"\nexport "cases.csv"\npredict "birds.csv", to = "scored.csv"\n'
    write("birds.lda", BIRDS + outputs + 'report "birds.html", figures = "figures"')
    before = set(Path().iterdir())
    assert ldaspec("run", "birds.lda", "--set", "method qda", "-o", "trial.html").status == 0
    assert ldaspec("run", "birds.lda", "--set", 'export "trial.csv"', "-o", "trial.json").status == 0
    assert {path.name for path in set(Path().iterdir()) - before} == {"trial.html", "trial.json", "trial.csv"}
