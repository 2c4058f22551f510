import os
import subprocess
import sys
from pathlib import Path

import pytest
from command_line import BIRDS, ldaspec, ldaspec_process, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only there does XDG_CACHE_HOME move the cache")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    write("a.lda", BIRDS + 'report "a.html", template = "ours"')
    write("ours/sections/data.html", "<p>First wording.</p>")
    return tmp_path / "cache"


def report(command=ldaspec_process):
    done = command("run", "a.lda")
    assert (done.status, done.err) == (0, "")
    return Path("a.html").read_text("utf-8")


def times_written(cache):
    return {path: path.stat().st_mtime_ns for path in cache.rglob("*") if path.is_file()}


def test_a_report_is_the_same_whatever_state_the_cache_is_in(cache):
    uncached = report(ldaspec)
    assert report() == uncached
    cold = times_written(cache)
    assert {path.name.partition("-")[0] for path in cold} == {"grammar.lark", "jinja"}
    assert report() == uncached and times_written(cache) == cold
    # Each file is cut in another place, of which the first few lie within its header.
    for length, path in enumerate(sorted(cold, reverse=True)):
        os.truncate(path, min(10 * length**2, path.stat().st_size // 2))
    damaged = times_written(cache)
    assert report() == uncached
    assert not times_written(cache).items() & damaged.items()


def test_an_edited_template_is_compiled_again(cache):
    assert "First wording." in report()
    write("ours/sections/data.html", "<p>Other wording.</p>")
    assert "Other wording." in report()


def test_a_cache_that_cannot_be_made_or_written_costs_only_time(cache, monkeypatch):
    expected = report()
    # Permissions don't stop every user, but no one can write a file where a folder stands.
    for path in times_written(cache):
        path.unlink()
        path.mkdir()
    assert report() == expected and not times_written(cache)
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("birds.csv").absolute()))
    assert report() == expected


def test_the_library_keeps_no_cache(cache):
    subprocess.run([sys.executable, "-c", "import ldaspec; ldaspec.run('a.lda').write_outputs()"], check=True)
    assert Path("a.html").exists() and not cache.exists()
