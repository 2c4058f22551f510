import pytest
from command_line import birds_csv, write


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    write(folder / "birds.csv", birds_csv())
    monkeypatch.chdir(folder)
    return folder
