import pytest

from ldaspec.data.square import read_square
from ldaspec.syntax.values import File


def read(folder, content):
    return read_square(File(folder.write(content), "d.csv"))


@pytest.mark.parametrize(
    "content",
    [
        "site,1,b,c\n1,0,1.5,2\nb,1.5,0,3\nc,2,3,0\n",
        ",c,1,b\n1,2,0,1.5\nb,3,1.5,0\nc,0,2,3\n",
        ";1;b;c\n1;;;\nb;1,5;;\nc;2;3;\n",
        ",1,b,c\n1,-,1.5,2\nb,,-,3\nc,,,-\n",
        ",1,b,c\n1,0,0,0\nb,1.5,0,0\nc,2,3,0\n",
    ],
)
def test_a_whole_matrix_or_one_triangle(folder, content):
    labels, matrix, file = read(folder, content)
    assert (labels, file.version.written, file.rows) == (["1", "b", "c"], "d.csv", 3)
    assert matrix.tolist() == [[0, 1.5, 2], [1.5, 0, 3], [2, 3, 0]]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (",a,b\na,0,1\nb,2,0\n", "1 and 2"),
        (",a,b\na,0,\nb,,0\n", "no distance between `a` and `b`"),
        (",a,b\na,0,1\nc,1,0\n", "`b` and `c`"),
        (",a,b\na,0,1\na,1,0\n", "more than one row"),
        (",a,b\na,0,far\nb,1,0\n", "`far` in line 2"),
        ("a\n1\n", "not a matrix"),
    ],
)
def test_a_file_that_is_no_distance_matrix(folder, content, words):
    assert words in folder.refusal(folder, content, how=read)
