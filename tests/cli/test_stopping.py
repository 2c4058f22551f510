import os
import signal
import subprocess
import threading
from pathlib import Path

import psutil
import pytest
from command_line import BIRDS, COMMAND, patched_process, posix_only, wait_for, write

from ldaspec.engine.executors import Threads

pytestmark = posix_only

# Each stall lasts for many minutes, and the first two never return to the interpreter's main thread.
STALLS = {
    "compiled": "import hashlib; hashlib.pbkdf2_hmac('sha512', b'', b'', 2**31 - 1)",
    "threads": "list(ldaspec.engine.executors.Threads(2).map(time.sleep, [1000, 1000]))",
    "python": "while True: pass",
}
STALL = """
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
def stall(wanted, stage, cores):
    [(_, reports)] = wanted
    stage(reports[0].file.path).write_text("half")
    {}
ldaspec.api.outputs.write_reports = stall
"""


def specs_with_earlier_outputs(count):
    for number in range(count):
        write(f"{number}.lda", BIRDS + f'report "{number}.json"')
        write(f"{number}.json", "earlier")
    return sorted(os.listdir())


def half_written():
    return sum(path.read_text() == "half" for path in Path().glob(".*.part.json"))


def running(processes):
    def runs(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return list(filter(runs, processes))


@pytest.mark.parametrize(
    ("specs", "stall", "stop"),
    [
        (1, "compiled", "SIGINT"),
        (1, "threads", "SIGTERM"),
        (1, "python", "SIGHUP"),
        (3, "compiled", "SIGTERM"),
        (3, "threads", "SIGHUP"),
        (3, "python", "SIGINT"),
    ],
)
def test_a_stopped_run_leaves_earlier_outputs_and_nothing_else(tmp_path, specs, stall, stop):
    before, number = specs_with_earlier_outputs(specs), getattr(signal, stop)
    (tmp_path / "temporary").mkdir()
    options = {"stderr": subprocess.PIPE, "text": True, "env": os.environ | {"TMPDIR": str(tmp_path / "temporary")}}
    with patched_process(STALL.format(STALLS[stall]), "run", ".", "-j2", **options) as process:
        wait_for(lambda: half_written() == min(specs, 2))
        workers = psutil.Process(process.pid).children()
        process.send_signal(number)
        assert process.wait(60) == 128 + number
        assert sorted(os.listdir()) == before and not running(workers)
        assert process.stderr.read().strip() == ("interrupted" if stop == "SIGINT" else "")
    assert Path("0.json").read_text() == "earlier"
    assert not os.listdir(tmp_path / "temporary")


@pytest.mark.parametrize("specs", [1, 3])
def test_workers_end_with_a_parent_that_is_killed(tmp_path, specs):
    before = specs_with_earlier_outputs(specs)
    # Alone, a spec gets a second process for its PDF.
    arguments = ["0.lda", "-o", "0.json", "-o", "0.pdf"] if specs == 1 else [".", "-j2"]
    patch = STALL.format(STALLS["compiled"]) + "os.cpu_count = lambda: 2"
    with patched_process(patch, "run", *arguments, env=os.environ | {"TMPDIR": str(tmp_path)}) as process:
        wait_for(lambda: half_written() == min(specs, 2))
        workers = psutil.Process(process.pid).children()
        process.kill()
    assert workers
    wait_for(lambda: not running(workers))
    assert specs == 1 or sorted(os.listdir()) == before


def test_a_worker_that_ignores_signals_is_killed():
    specs_with_earlier_outputs(2)
    patch = STALL.format("signal.signal(signal.SIGTERM, signal.SIG_IGN); open('deaf', 'w').close(); time.sleep(1000)")
    with patched_process(patch, "run", ".") as process:
        wait_for(Path("deaf").exists)
        workers = psutil.Process(process.pid).children()
        process.terminate()
    wait_for(lambda: not running(workers))


def test_a_run_under_nohup_outlives_its_terminal():
    specs_with_earlier_outputs(1)
    patch = "signal.signal(signal.SIGHUP, signal.SIG_IGN)\nreal = ldaspec.api.run\n"
    patch += "ldaspec.api.run = lambda spec, **k: os.kill(os.getpid(), signal.SIGHUP) or real(spec, **k)"
    assert patched_process(patch, "run", "-q", "0.lda").wait(60) == 0


@pytest.mark.parametrize("renames", [1, 2, 3, 4])
def test_a_signal_between_two_outputs_leaves_all_old_or_all_new(renames):
    write("a.lda", BIRDS + 'save "rule.json"\nexport "new.csv"\nreport "out.json"')
    earlier = [write(name, "earlier") for name in ("rule.json", "out.json")]
    before = {*os.listdir()}
    patch = f"""
real, calls = os.replace, []
def replace(*paths):
    real(*paths); calls.append(paths)
    if len(calls) == {renames}: signal.raise_signal(signal.SIGTERM)
os.replace = replace"""
    assert patched_process(patch, "run", "a.lda").wait(60) == 143
    done = renames == 4
    assert [path.read_text() != "earlier" for path in earlier] == [done, done]
    assert {*os.listdir()} == before | ({"new.csv"} if done else set())


@pytest.mark.parametrize("arguments", ["--help", "plan birds.lda", "completion bash"])
@pytest.mark.parametrize("output", [">&-", ">/dev/full", ""])
def test_standard_output_that_takes_nothing_gets_a_message(arguments, output):
    write("birds.lda", BIRDS)
    unread, pipe = os.pipe()
    os.close(unread)
    command = ["sh", "-c", f'"$@" {arguments} {output}', "sh", *COMMAND]
    done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, text=True)
    os.close(pipe)
    assert done.returncode == 2
    assert done.stderr.startswith("error: can't write to standard output") and "Traceback" not in done.stderr


@pytest.mark.parametrize(("arguments", "status"), [("run -q birds.lda <&- >&- 2>&-", 0), ("run 2>/dev/full", 2)])
def test_closed_streams_change_no_status_if_nothing_is_lost(arguments, status):
    write("birds.lda", BIRDS + 'report "out.json"')
    assert subprocess.run(["sh", "-c", f'"$@" {arguments}', "sh", *COMMAND]).returncode == status


@pytest.mark.parametrize("farewell", [[], ["shutdown", "exit"]])
def test_the_language_server_exits_quietly(farewell):
    messages = ['"id": 1, "method": "initialize", "params": {"capabilities": {}}']
    messages += [f'"method": "{method}"' + (', "id": 2' if method == "shutdown" else "") for method in farewell]
    bodies = [f'{{"jsonrpc": "2.0", {message}}}' for message in messages]
    session = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)
    done = subprocess.run([*COMMAND, "lsp"], input=session.encode(), capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"hoverProvider" in done.stdout


def test_ctrl_c_in_the_api_does_not_wait_for_the_threads():
    release, finished = threading.Event(), []

    def tasks():
        yield from (1, 2)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(Threads(2).map(lambda _: finished.append(release.wait(30)), tasks()))
    assert not finished
    release.set()
