"""The upper tail of F for many values at once, several times as fast as SciPy's where a short series gives it."""

import numpy as np
from scipy import special

from ldaspec.arrays import Floats

_MOST_TERMS = 100
# For an odd numerator's df: from this df of the denominator, and up to this −log x, the series below has 12 digits.
_LEAST_DF, _WIDEST = 200, 0.1
# The sum has to stay a float, and the power of x that multiplies it a normal one.
_LARGEST_EXPONENT = 600


def f_tail(df1: int, df2: float, f: Floats) -> Floats:
    """P(F > f), which is the incomplete beta function Iₓ(b, a) at x = df2/(df2 + df1·f), b = df2/2 and a = df1/2.

    Iₓ(b, a + 1) = Iₓ(b, a) + xᵇ(1 − x)ᵃ/(a·B(a, b)) climbs there in positive terms, from a = 0 or a = ½.
    """
    terms, odd = divmod(df1, 2)
    if terms > _MOST_TERMS or not df2 >= (_LEAST_DF if odd else 1):
        return special.fdtrc(df1, df2, f)
    a, b, odds = odd / 2, df2 / 2, f * (df1 / df2)
    with np.errstate(all="ignore"):
        w, y = np.log1p(odds), odds / (1 + odds)
        tail = np.full(len(f), float(terms > 0))
        for j in range(terms - 1, 0, -1):
            tail *= y
            tail *= (a + b + j - 1) / (a + j)
            tail += 1
        tail *= np.exp(-b * w)
        if odd:
            inverse_beta = special.poch(b, 0.5) / np.sqrt(np.pi)
            tail = inverse_beta * (2 * np.sqrt(y) * tail + _half_integral(b, w))
    if (far := w > min(_LARGEST_EXPONENT / b, _WIDEST if odd else np.inf)).any():
        tail[far] = special.fdtrc(df1, df2, f[far])
    return np.minimum(tail, 1)


def _half_integral(b: float, w: Floats) -> Floats:
    """B(b, ½)·Iₓ(b, ½) at x = exp(−w), by the expansion of DiDonato and Morris (1992).

    With t = b − ¼ it is the integral from w of exp(−ts)·s^−½·(1 − s²/48 + s⁴/2560 − 61s⁶/7741440…), and each
    term is an incomplete gamma function, which Γ(c + 1, u) = c·Γ(c, u) + uᶜ·exp(−u) gives from Γ(½, u).
    """
    t = b - 0.25
    weights = np.array([1, 0, -1 / 48, 0, 1 / 2560, 0, -61 / 7741440]) / t ** np.arange(7)
    carried, polynomial = 0.0, []
    for order in range(6, -1, -1):
        carried = weights[order] + (order + 0.5) * carried
        polynomial.append(carried)
    u = t * w
    root = np.sqrt(u)
    rest = np.polyval(polynomial[:-1], u) * root * np.exp(-u)
    return (carried * np.sqrt(np.pi) * special.erfc(root) + rest) / np.sqrt(t)
