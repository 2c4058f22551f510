from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ldaspec.report.drawing.axis import LONGEST_TICK, Scale, extent
from ldaspec.report.drawing.style import SMALL
from ldaspec.report.drawing.typeface import text_width


@pytest.mark.parametrize(
    ("low", "high", "labels", "title"),
    [
        (-2.1, 2.1, "−2 −1 0 1 2", "x"),
        (0.09, 0.51, "0.1 0.2 0.3 0.4 0.5", "x"),
        (1989, 2031, "1990 2000 2010 2020 2030", "x"),
        (-100, 41_000, "0 10,000 20,000 30,000 40,000", "x"),
        (0.9e-12, 5.1e-12, "1 2 3 4 5", "x (×10⁻¹²)"),
        (0.9e12, 5.1e12, "1 2 3 4 5", "x (×10¹²)"),
        (1e9 - 2.1, 1e9 + 2.1, "−2 −1 0 1 2", "x − 10⁹"),
        (-1e9 - 2.1, -1e9 + 2.1, "−2 −1 0 1 2", "x + 10⁹"),
        (123456787.9, 123456792.1, "−2 −1 0 1 2", "x − 123,456,790"),
    ],
)
def test_labels_are_short_and_the_title_says_what_was_taken_out(low, high, labels, title):
    axis = Scale(low, high, 180, "x")
    assert axis.ticks.labels == labels.split()
    assert axis.title_lines(180) == [title]


@settings(max_examples=300)
@given(
    st.integers(-200, 200),
    st.floats(1, 9.9),
    st.sampled_from([0, 0.4, -3, 1234.5, -1e6, 1e9, 3e12]),
    st.floats(60, 330),
)
def test_every_tick_reads_back_as_its_place_and_none_collide(power, digits, shift, length):
    span = digits * 10.0**power
    axis = Scale(shift * span, (shift + 1) * span, length)
    values, labels, offset, taken = axis.ticks
    assert labels
    assert max(map(len, labels)) <= LONGEST_TICK
    for value, label in zip(values, labels, strict=True):
        read = float(offset) + float(label.replace("−", "-").replace(",", "")) * 10.0**taken
        assert read == pytest.approx(value, rel=0, abs=span / 500)
    for (a, first), (b, second) in pairwise(zip(axis.along(values), labels, strict=True)):
        assert b - a > (text_width(first, SMALL) + text_width(second, SMALL)) / 2


def test_counts_get_whole_ticks():
    assert Scale(0, 2.04, 280, whole=True).ticks.labels == ["0", "1", "2"]


def test_a_long_title_keeps_its_power_of_ten():
    assert Scale(0, 5e-12, 80, "word " * 30).title_lines(80)[-1] == "(×10⁻¹²)"


@pytest.mark.parametrize("value", [0.0, 5.0, -1e-12, 1e12])
def test_a_constant_gets_a_range_around_it(value):
    low, high = extent([value, value, float("nan")])
    assert low < value < high
