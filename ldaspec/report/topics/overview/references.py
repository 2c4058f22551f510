"""The works that the Methods paragraphs cite."""

from collections.abc import Iterable

from ldaspec.citations import Work
from ldaspec.methods.lda import MCD
from ldaspec.report.text.markup import italic

# fmt: off
WORKS = {
    "mcd": MCD,
    "box": Work("Box", "Box, G. E. P.", 1949,
        "A general distribution theory for a class of likelihood criteria", "Biometrika, 36", "317–346"),
    "clr": Work("Aitchison", "Aitchison, J.", 1982,
        "The statistical analysis of compositional data",
        "Journal of the Royal Statistical Society, Series B, 44", "139–177"),
    "adaptive": Work("Filzmoser et al.", "Filzmoser, P., Garrett, R. G., & Reimann, C.", 2005,
        "Multivariate outlier detection in exploration geochemistry", "Computers & Geosciences, 31", "579–587"),
    "korn": Work("Korn & Graubard", "Korn, E. L., & Graubard, B. I.", 1998,
        "Confidence intervals for proportions with small expected number of positive counts estimated from survey data",
        "Survey Methodology, 24", "193–201"),
    "loo": Work("Lachenbruch & Mickey", "Lachenbruch, P. A., & Mickey, M. R.", 1968,
        "Estimation of error rates in discriminant analysis", "Technometrics, 10", "1–11"),
    "mahalanobis": Work("Mahalanobis", "Mahalanobis, P. C.", 1936,
        "On the generalised distance in statistics",
        "Proceedings of the National Institute of Sciences of India, 2", "49–55"),
    "mantel": Work("Mantel", "Mantel, N.", 1967,
        "The detection of disease clustering and a generalized regression approach", "Cancer Research, 27", "209–220"),
    "mardia": Work("Mardia", "Mardia, K. V.", 1970,
        "Measures of multivariate skewness and kurtosis with applications", "Biometrika, 57", "519–530"),
    "mcnemar": Work("McNemar", "McNemar, Q.", 1947,
        "Note on the sampling error of the difference between correlated proportions or percentages",
        "Psychometrika, 12", "153–157"),
    "snv": Work("Barnes et al.", "Barnes, R. J., Dhanoa, M. S., & Lister, S. J.", 1989,
        "Standard normal variate transformation and de-trending of near-infrared diffuse reflectance spectra",
        "Applied Spectroscopy, 43", "772–777"),
    "wilson": Work("Wilson", "Wilson, E. B.", 1927,
        "Probable inference, the law of succession, and statistical inference",
        "Journal of the American Statistical Association, 22", "209–212"),
}
# fmt: on


def cite(key: str) -> str:
    return WORKS[key].citation


def references_in(text: str, also: Iterable[Work] = ()) -> list[str]:
    cited = {work for work in (*WORKS.values(), *also) if work.citation in text}
    return sorted(f"{one.authors} ({one.year}). {one.title}. {italic(one.journal)}, {one.pages}." for one in cited)
