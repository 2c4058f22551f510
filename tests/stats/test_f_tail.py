import numpy as np
import pytest
from scipy import special

from ldaspec.stats.inference.f_tail import f_tail


@pytest.mark.parametrize("df1", [1, 2, 3, 4, 9, 50, 51, 200, 201, 300])
def test_the_tail_is_that_of_scipy_from_the_centre_to_where_it_underflows(df1):
    f = np.array([0, 1e-300, *np.geomspace(1e-6, 1e6, 400), 1e300, np.inf, np.nan])
    for df2 in (-1, 0, 0.5, 1, 7, 33.3, 199, 200, 1234.5, 1e5, np.nan):
        np.testing.assert_allclose(f_tail(df1, df2, f), special.fdtrc(df1, df2, f), rtol=1e-10, atol=1e-300)


@pytest.mark.parametrize("df1", [1, 6, 7])
def test_with_endless_df_it_is_that_of_chi_square(df1):
    f = np.geomspace(1e-3, 30, 50)
    np.testing.assert_allclose(f_tail(df1, 1e15, f), special.chdtrc(df1, df1 * f), rtol=1e-10)
