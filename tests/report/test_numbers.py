import pytest
from hypothesis import given
from hypothesis import strategies as st
from report_runs import number

from ldaspec.report.text.numbers import Style, aligned, count, percent, significant, to_place

SIZES = st.builds(lambda digits, power: digits * 10.0**power, st.floats(1, 9.99), st.integers(-40, 40))


def spaced(text):
    return text.replace("\u202f", " ")


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.012345, "0.0123"),
        (-45.67, "−45.7"),
        (9.996, "10.0"),
        (12345.6, "12,346"),
        (1.234e-12, "1.23 × 10⁻¹²"),
        (-1e12, "−1.00 × 10¹²"),
        (0, "0"),
        (None, "—"),
    ],
)
def test_significant_digits(value, text):
    assert spaced(significant(value)) == text


@given(SIZES, st.integers(1, 8))
def test_a_printed_number_reads_back_to_its_digits(value, digits):
    assert number(spaced(significant(-value, digits))) == pytest.approx(-value, rel=0.51 * 10.0 ** (1 - digits), abs=0)


@given(SIZES, st.integers(-45, 45))
def test_nothing_but_zero_prints_as_zero(value, place):
    assert number(spaced(to_place(value, place))) > 0


def test_a_column_shares_its_decimals_and_drops_rounding_error():
    assert Style().column([2.697, 0.091, -1.5, 1e-17]) == ["2.70", "0.09", "−1.50", "0"]


def test_probabilities_are_never_zero_or_one():
    assert [Style().probability(p) for p in (0, 1e-9, 0.0123, 1)] == ["<0.001", "<0.001", "0.012", ">0.999"]


def test_apa_drops_the_zero_only_from_what_cannot_exceed_one():
    apa = Style(apa=True)
    assert (apa.probability(0), apa.correlation(-0.5), apa.number(0.5)) == ("<.001", "−.50", "0.500")
    assert apa.interval(0.32, 0.59) == "[32%, 59%]"


def test_only_all_and_none_are_100_and_0_percent():
    assert [percent(share) for share in (0, 1e-6, 0.449, 0.99999, 1)] == ["0.0%", "<0.1%", "44.9%", ">99.9%", "100.0%"]
    assert Style().correlation(0.9998) == "0.9998"


def test_an_interval_gets_decimals_when_it_is_narrow():
    assert Style().interval(0.318, 0.587) == "32–59%"
    assert Style().interval(0.91234, 0.91341) == "91.23–91.34%"


def test_averaged_counts_keep_their_fraction():
    assert [count(value) for value in (1200, 12.0, 12.4, 0.02)] == ["1,200", "12", "12.4", "0.02"]


def test_decimal_points_line_up():
    padded = aligned(["131.4", "0.025", "7"])
    assert padded == ["131.4\u2007\u2007", "0.025", "7\u2008\u2007\u2007\u2007"]
