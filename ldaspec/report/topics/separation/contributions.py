"""Which of the measured predictors the functions rest on, and the groups' mean spectra."""

from functools import partial

import numpy as np

from ldaspec.citations import Work
from ldaspec.report.charts.sample import group_names
from ldaspec.report.charts.spectra import Track, stacked_spectra
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import Grid, field_of, numeric, stub, whole_in
from ldaspec.report.text.markup import see, see_figure
from ldaspec.report.text.numbers import percent
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.registry import FIGURES, OTHER_METHODS, PASSAGES, TABLES, cite
from ldaspec.wording import listed, spelled, verb

_CHONG = Work("Chong & Jun", "Chong, I.-G., & Jun, C.-H.", 2005,
    "Performance of some variable selection methods when multicollinearity is present",
    "Chemometrics and Intelligent Laboratory Systems, 78", "103–112")  # fmt: skip
_SHOWN_FUNCTIONS, _NAMED, _LISTED = 3, 3, 5
# A peak is the largest value within this share of the axis on either side.
_PEAK_REACH = 0.02


def _is_reported(f: Findings) -> bool:
    """Otherwise the coefficients themselves are of the measured predictors, and say the same."""
    return bool(f.spec.projection or f.results.exhibits.spectra)


def _measures(f: Findings) -> dict[str, dict[str, float]]:
    """By predictor: the contributions to the first functions, and then any VIP."""
    shares, vip = f.table("canonical.contributions"), f.table("pls.vip")
    measures = {
        name: dict(zip(shares.rows, shares.column(name), strict=True)) for name in shares.columns[:_SHOWN_FUNCTIONS]
    }
    return measures | ({"VIP": dict(zip(vip.rows, vip.column("vip"), strict=True))} if vip else {})


def _leading(f: Findings, measure: dict[str, float], most: int) -> list[str]:
    """The predictors with the largest values. Of a spectrum, only peaks: their neighbours would repeat them."""
    spectra = f.results.exhibits.spectra
    places = dict(zip(spectra.names, spectra.positions.tolist(), strict=True)) if spectra else {}
    reach = _PEAK_REACH * float(np.ptp(spectra.positions)) if spectra else 0
    chosen: list[str] = []
    higher: list[float] = []
    for name in sorted(measure, key=lambda name: -measure[name]):
        if len(chosen) == most or not measure[name]:
            break
        if name not in places or not higher or np.abs(np.subtract(higher, places[name])).min() > reach:
            chosen.append(name)
        higher += [places[name]] if name in places else []
    return chosen


@PASSAGES.add("contributions", needs="canonical.contributions")
def contributions_passage(f: Findings) -> str:
    if not _is_reported(f):
        return ""
    measures, shown = _measures(f), see("contributions") + see_figure("spectra")
    vip = measures.pop("VIP", {})
    spectral, clauses = bool(f.results.exhibits.spectra), list[str]()
    for function, measure in list(measures.items())[:2]:
        action, preposition = ("peak", "at") if spectral else ("come", "from")
        leaders = f.columns(_leading(f, measure, _NAMED))
        clauses.append(sentences(f"to {function}", "" if clauses else f.tense(action), preposition, leaders))
    first = f"The {'' if spectral else 'largest '}contributions {', and '.join(clauses)}"
    above = sum(value > 1 for value in vip.values())
    highest = f.columns(_leading(f, vip, _NAMED))
    return sentences(
        f"{first}{shown}.",
        f"VIP {f.tense('is')} above 1, its root mean square, for {above:,} of the {len(vip):,} predictors, led by "
        f"{highest}." * bool(above),
        "These describe the fitted rule and are not tests"
        + (
            f", and this rule {f.tense('is')} not clearly better than chance."
            if f.value("verdict.beats_chance") is False
            else "."
        ),
    )


@TABLES.add("contributions", needs="canonical.contributions")
def contributions_table(f: Findings) -> Grid | None:
    if not _is_reported(f):
        return None
    measures = _measures(f)
    leading = {name for measure in measures.values() for name in _leading(f, measure, _LISTED)}
    every = f.rows("canonical.contributions")
    rows = every if len(every) <= 2 * _LISTED else [row for row in every if row.label in leading]
    vip = measures.pop("VIP", None)
    columns = [
        stub("Predictor", rows, f.label),
        *(field_of(name, rows, name, percent, "Contribution") for name in measures),
    ]
    if vip:
        columns.append(numeric("VIP", (f.style.score(vip[row.label]) if row.label in vip else "" for row in rows)))
    note = "A contribution is the square of coefficient × overall SD, as a share of its function’s sum."
    which = "highest peaks" if f.results.exhibits.spectra else "largest values"
    cut = f"Of {len(every):,} predictors, those with each column’s {spelled(_LISTED)} {which} are shown."
    cut = sentences(cut, whole_in("canonical.contributions")) if len(rows) < len(every) else ""
    return Grid("The measured predictors that matter most", columns, [note], cut)


@FIGURES.add("spectra")
def spectra_figure(f: Findings) -> Picture | None:
    if not (spectra := f.results.exhibits.spectra):
        return None
    tracks, measures = [Track("Mean", spectra.means, 75)], _measures(f)
    if f.groups:
        tracks.append(Track("Departure", spectra.means - spectra.means.mean(axis=0), 62, 0))
    for name, measure in measures.items():
        curve = np.array([[measure.get(predictor, 0.0) for predictor in spectra.names]])
        tracks.append(Track(name, curve, 38, 1) if name == "VIP" else Track(f"{name} (%)", 100 * curve, 38))
    functions = [name for name in measures if name != "VIP"]
    beneath = [f"contribution to {listed(functions)}"] * bool(functions) + ["VIP score"] * ("VIP" in measures)
    steps = len(f.spec.row_transforms)
    after = f", after the {verb(steps, 'transformation', 'transformations')}" if steps else ""
    caption = sentences(
        f"The groups’ mean spectra{after}, and how each departs from their average."
        if f.groups
        else f"The mean spectrum{after}.",
        f"Beneath are each predictor’s {', and its '.join(beneath)}." * bool(beneath),
    )
    alt = "Line charts along the spectrum, one above another."
    return Picture(
        caption, alt, partial(stacked_spectra, spectra.positions, tracks, "Position in the spectrum", group_names(f))
    )


@OTHER_METHODS.add("contributions", needs="canonical.contributions")
def contributions_methods(f: Findings) -> str:
    back = ", carried back through the components," if f.spec.projection else ""
    usual = f" Variable importance in projection (VIP) followed its usual definition {cite(_CHONG)}."
    vip = usual if f.table("pls.vip") else ""
    return (
        f"A predictor’s contribution to a function was the square of its coefficient{back} times its variance, "
        f"as a share of the function’s total.{vip}"
    ) * _is_reported(f)
