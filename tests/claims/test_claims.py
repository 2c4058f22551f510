"""A quick, seeded part of the simulations in `claims.py`. So few runs catch only a claim that is plainly false."""

import numpy as np
import pytest
from claims import CLAIMS
from populations import SHAPES

CASES = [
    (claim, SHAPES[0 if claim.needs_normality else index % 3]) for index, claim in enumerate(CLAIMS) if claim.quick
]


@pytest.mark.parametrize(("claim", "shape"), CASES, ids=[f"{claim.event} [{shape}]" for claim, shape in CASES])
def test_a_claim_holds_its_rate(claim, shape):
    part, whole = claim.figures(shape, claim.quick).T
    rate, bound = part.sum() / whole.sum(), claim.at_most or claim.at_least
    if set(part) <= {0, 1} and set(whole) == {1}:
        error = np.sqrt(bound * (1 - bound) / claim.quick)
    else:
        error = np.linalg.norm(part - rate * whole) / whole.sum()
    assert (claim.at_least or 0) - 3 * error <= rate <= (claim.at_most or 1) + 3 * error
