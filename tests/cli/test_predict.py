"""`ldaspec predict` writes and counts in one pass, and gives what a spec with `use` gives in two."""

from pathlib import Path

import numpy as np
import pytest
from command_line import ldaspec, write
from support import analyse, gaussian_frame

from ldaspec.data.survey import reading


@pytest.fixture
def batch(monkeypatch):
    """Several batches of new cases, with gaps and drift, beside a saved rule."""
    frame = gaussian_frame(sizes=(500, 500, 500))
    analyse(frame[:200], "transform log", "assign posterior = 0.8").save("rule.json")
    monkeypatch.setattr(reading, "_BATCH_CELLS", 1)
    return frame[200:].assign(x1=frame.x1.where(frame.index % 7 > 0), x2=frame.x2 + 2)


def test_it_writes_and_says_what_a_spec_does(batch):
    batch.to_csv("new.csv", index=False)
    write("use.lda", 'use "rule.json"\npredict "new.csv", to = "spec.csv"\nreport "use.json"')
    spec, command = ldaspec("run", "use.lda"), ldaspec("predict", "rule.json", "new.csv", "-o", "command.csv")
    assert Path("command.csv").read_bytes() == Path("spec.csv").read_bytes()
    assert Path("command.csv").read_text().count("\n") == len(batch) + 1
    assert command.out.splitlines()[1:-1] == spec.out.splitlines()[1:-1]
    assert f"{np.isnan(batch.x1).sum()} " in command.out


def test_a_fault_in_the_last_row_leaves_the_earlier_output(batch, project):
    batch.assign(x3=[*batch.x3[:-1], -1]).to_csv("new.csv", index=False)
    write("scored.csv", "earlier")
    before = sorted(project.iterdir())
    done = ldaspec("predict", "rule.json", "new.csv", "-o", "scored.csv")
    assert done.status == 2
    assert "line 1301 of new.csv" in done.err
    assert Path("scored.csv").read_text() == "earlier"
    assert sorted(project.iterdir()) == before
