import pytest
from command_line import write

from ldaspec.errors import LdaspecError
from ldaspec.language.load import draft_of_file, load_spec
from ldaspec.language.resolve import resolved_text


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def statements(text, *overrides):
    return resolved_text(draft_of_file(write("specs/main.lda", text), overrides).finished()).splitlines()


def starting(keyword, lines):
    return [line for line in lines if line.startswith(f"{keyword} ")]


def test_the_including_file_replaces_a_statement_whole_wherever_the_include_stands():
    write("specs/base.lda", "group g, minimum = 5\ncv loo\ncv kfold(5), name = five\nseed 3")
    lines = statements('group h\ncv holdout(0.5)\ninclude "base.lda"')
    assert {"group h, minimum = 2", "seed 3"} <= set(lines)
    assert starting("cv", lines) == ["cv holdout(0.5)"]


def test_keyed_statements_are_replaced_by_key_and_additive_ones_add_up():
    write("specs/base.lda", 'label a = "A", b = "B"\nwhere a > 0\ncost 2, actual = x, predicted = y')
    own = 'include "base.lda"\ngroup g\npriors equal\nlabel b = "Bee"\nwhere b > 0\ncost 3, actual = y, predicted = x'
    lines = statements(own)
    assert starting("label", lines) == ['label a = "A"', 'label b = "Bee"']
    assert starting("where", lines) == ["where a > 0", "where b > 0"]
    assert len(starting("cost", lines)) == 2


def test_set_replaces_every_statement_with_its_keyword_or_key():
    write("specs/base.lda", 'where a > 0\nlabel a = "A"')
    lines = statements(
        'include "base.lda"\nwhere b > 0\nlabel b = "B"', "where c > 0", "where d > 0", 'label b = "Bee"'
    )
    assert starting("where", lines) == ["where c > 0", "where d > 0"]
    assert starting("label", lines) == ['label a = "A"', 'label b = "Bee"']


def test_paths_start_from_the_file_that_holds_them_and_from_the_working_directory_in_set(tmp_path):
    write("shared/base.lda", 'data "raw/f.csv"')
    spec = draft_of_file(write("specs/main.lda", 'include "../shared/base.lda"\ngroup g'), ['validate "t.csv"']).spec
    assert spec.data.file.path.resolve() == tmp_path.resolve() / "shared/raw/f.csv"
    assert spec.data.file.written == "../shared/raw/f.csv"
    assert spec.validations[0].source.file.path.resolve() == tmp_path.resolve() / "t.csv"


def test_a_file_that_is_reached_twice_counts_once():
    write("specs/level0.lda", "where a > 0\nseed 2")
    for level in range(1, 40):
        write(f"specs/level{level}.lda", f'include "level{level - 1}.lda"\n' * 2)
    assert starting("where", statements('include "level39.lda"')) == ["where a > 0"]


def test_includes_agree_by_meaning_and_not_by_spelling():
    write("specs/a.lda", 'data "f.csv"\nMISSING Error')
    write("specs/b/b.lda", 'data "../f.csv"\nmissing error')
    assert 'data "f.csv"' in statements('include "a.lda"\ninclude "b/b.lda"')
    write("specs/b/b.lda", 'data "f.csv"')
    with pytest.raises(LdaspecError, match="disagree about `data`"):
        statements('include "a.lda"\ninclude "b/b.lda"')
    assert 'data "g.csv"' in statements('include "a.lda"\ninclude "b/b.lda"', 'data "g.csv"')


def test_a_mistake_in_set_points_at_it():
    with pytest.raises(LdaspecError, match="--set:1:8"):
        statements("group g", "priors eqaul")


def test_includes_past_the_limit_are_refused():
    for level in range(60):
        write(f"specs/level{level}.lda", f'include "level{level + 1}.lda"')
    with pytest.raises(LdaspecError, match="nested too deeply"):
        statements('include "level0.lda"')


def test_a_file_that_is_not_utf8_is_named(tmp_path):
    (tmp_path / "a.lda").write_bytes("title é".encode("utf-16"))
    with pytest.raises(LdaspecError, match="save it as UTF-8"):
        load_spec(tmp_path / "a.lda")
