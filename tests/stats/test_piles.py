import numpy as np
import pytest

from ldaspec.stats.piles import Piles

SIZES = {"one": [1], "uneven": [40, 0, 3, 700, 3, 0, 256, 41, 257], "many": [0, 1, 2, 3] * 100}


def dealt(sizes):
    return np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))


@pytest.mark.parametrize("sizes", SIZES.values(), ids=SIZES)
def test_piles_come_from_the_smallest_up_and_keep_their_entries_in_order(sizes):
    order, piles = Piles.of(pile := dealt(sizes))
    expected = sorted((size, number) for number, size in enumerate(sizes) if size)
    assert list(zip(piles.sizes, piles.numbers, strict=True)) == expected
    assert list(order) == [entry for _, number in expected for entry in np.flatnonzero(pile == number)]


@pytest.mark.parametrize("sizes", SIZES.values(), ids=SIZES)
@pytest.mark.parametrize("width", [1, 300, 10**6])
def test_trays_have_every_entry_once_in_the_row_of_its_pile(sizes, width):
    order, piles = Piles.of(pile := dealt(sizes))
    values = np.random.default_rng(1).random(len(pile))
    ordered, totals, gathered = values[order], np.zeros(len(sizes)), []
    for tray in piles.trays(width):
        spread = tray.spread(ordered)
        totals[piles.numbers[tray.piles]] += spread.sum(axis=1)
        gathered.append(tray.gathered(np.array([spread, -spread])))
    np.testing.assert_allclose(totals, np.bincount(pile, values))
    np.testing.assert_array_equal(np.hstack(gathered), [ordered, -ordered])
