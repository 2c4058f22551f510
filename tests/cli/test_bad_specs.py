import os
from pathlib import Path

import pytest
from command_line import ldaspec

FOLDER = Path(__file__).parent.parent / "bad_specs"


@pytest.mark.parametrize("spec", sorted(FOLDER.glob("*.lda")), ids=lambda path: path.stem)
def test_a_bad_spec_gets_its_exact_message(spec, monkeypatch):
    monkeypatch.chdir(FOLDER)
    done = ldaspec("check", "--quiet", spec.name)
    message = done.err.rstrip("\n") + "\n"
    if os.environ.get("LDASPEC_REWRITE_MESSAGES"):
        spec.with_suffix(".txt").write_text(message, encoding="utf-8")
    assert (done.status, done.out) == (2, "")
    assert message == spec.with_suffix(".txt").read_text(encoding="utf-8")
