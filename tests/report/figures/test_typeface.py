import pytest
from fontTools.ttLib import TTFont
from hypothesis import given
from hypothesis import strategies as st

from ldaspec.report.drawing.typeface import font_path, printable, text_width, wrapped, wrapped_apart


def test_widths_are_those_in_the_font_file():
    font, text = TTFont(font_path()), "Größe Ωμέγα Жук −1,234.5"
    units = sum(font["hmtx"][font.getBestCmap()[ord(character)]][0] for character in text)
    assert text_width(text, 10) == pytest.approx(10 * units / font["head"].unitsPerEm)


def test_a_character_that_the_face_lacks_gets_a_full_em_if_it_is_wide():
    assert text_width("日本語", 10) >= 30


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("a\x00b\x1b\tc\r\n", "a b c"),
        ("left\u202eright", "leftright"),
        ("e\u0301\ud800\uffff", "é"),
        ("$x^$ <b>", "$x^$ <b>"),
    ],
)
def test_only_what_cannot_be_printed_is_changed(typed, shown):
    assert printable(typed) == shown


def test_lines_break_between_words():
    assert wrapped("Length of the left wing", text_width("Length of the le", 8), 8) == ["Length of the", "left wing"]


@given(st.text(max_size=200), st.floats(25, 200), st.integers(1, 3))
def test_wrapped_text_fits(text, width, most):
    lines = wrapped(text, width, 8, most)
    assert len(lines) <= most
    assert all(text_width(line, 8) <= width + 1e-3 for line in lines)


@pytest.mark.parametrize("place", [0, 12, 30, 45, 58])
def test_shortened_labels_stay_different_wherever_they_differ(place):
    stem = "A long description of the site where the samples were taken"
    labels = [f"{stem[:place]}{number:02}{stem[place:]}" for number in range(40)]
    assert len({tuple(lines) for lines in wrapped_apart(labels, 70, 6.5, 1)}) == 40
