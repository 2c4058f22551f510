"""The same reducers on a Dask cluster of this machine's own processes."""

import os
import subprocess
import sys

import distributed
import pandas as pd
import psutil
import pytest
from support import assert_same_results, gaussian_frame

import ldaspec

SPEC = """
data "rows.parquet"
group group
method lda, qda, logistic
cv kfold(3, repeats = 2)
outliers chi2(0.99), action = exclude
"""


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options, silence_logs=50) as cluster, distributed.Client(cluster) as connected:
        yield connected


@pytest.fixture
def folder(tmp_path):
    frame = gaussian_frame(1, (3000, 2000, 1000), 4, 0.5)
    frame.to_parquet(tmp_path / "rows.parquet", row_group_size=1000)
    for index in range(3):
        frame[index * 2000 : (index + 1) * 2000].to_csv(tmp_path / f"part{index}.csv", index=False)
    return tmp_path


@pytest.mark.parametrize("data", ["rows.parquet", "part*.csv"])
def test_a_cluster_gives_the_same_folds_and_tables(client, folder, data):
    spec = ldaspec.parse(SPEC.replace("rows.parquet", data), folder=folder)
    local, remote = ldaspec.run(spec), ldaspec.run(spec, scheduler=client, batch_rows=100)
    assert list(local) == list(remote)
    assert_same_results(local, remote)
    pd.testing.assert_frame_equal(local.cases, remote.cases, rtol=1e-7, atol=1e-9)


def test_a_cluster_gives_the_same_parts(client, folder):
    spec = ldaspec.parse('data "rows.parquet"\ngroup group\nderive high = x1 > 10\nsplit high', folder=folder)
    local, remote = ldaspec.run(spec), ldaspec.run(spec, scheduler=client)
    for value in "01":
        assert_same_results(local.parts[value], remote.parts[value])
    pd.testing.assert_frame_equal(local.cases, remote.cases, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize(
    "statements",
    [
        'validate "part0.csv"\npredict "part1.csv"\nallow fitted_rows\nnondetects 0.5, codes = [0]',
        "select stepwise\ntransform log\nmethod lda(shrinkage = auto)\ncv holdout(0.3)",
        "derive batch = x4 > 10\npredictors x1..x3\nsubject batch\ncv loo, permutations = 2",
        "derive w = x4 / 7\nweights w, kind = sampling\ntransform adjust(x4)\nselect subsets\nbootstrap 40\n"
        'cv kfold(2)\nmethod lda, equation(if(x1 > 10, "a", "b"))',
    ],
)
def test_so_do_the_other_passes(client, folder, statements):
    spec = ldaspec.parse(f'data "rows.parquet"\ngroup group\n{statements}', folder=folder)
    assert_same_results(ldaspec.run(spec), ldaspec.run(spec, scheduler=client, batch_rows=500))


def test_the_command_line_takes_a_schedulers_address(client, folder):
    (folder / "a.lda").write_text('data "rows.parquet"\ngroup group\nexport "cases.csv"\nreport "a.json"')
    done = subprocess.run(
        [sys.executable, "-m", "ldaspec", "run", folder / "a.lda", "--scheduler", client.scheduler.address],
        capture_output=True,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert len(pd.read_csv(folder / "cases.csv")) == 6000


def test_a_method_that_needs_all_rows_refuses(client, folder):
    spec = ldaspec.parse('data "rows.parquet"\ngroup group\nmethod knn', folder=folder)
    with pytest.raises(ldaspec.LdaspecError, match="`knn` needs all the rows on one machine"):
        ldaspec.run(spec, scheduler=client, batch_rows=100)


def test_a_worker_that_is_killed_in_the_middle_of_a_pass_changes_nothing(client, folder):
    spec, killed = ldaspec.parse(SPEC, folder=folder), []

    def kill_one_worker(label, done, total):
        if label == "Taking moments" and not killed:
            assert done < total
            killed.append(next(iter(client.run(os.getpid).values())))
            psutil.Process(killed[0]).kill()

    remote = ldaspec.run(spec, scheduler=client, batch_rows=100, progress=kill_one_worker)
    assert killed
    assert_same_results(ldaspec.run(spec), remote)
