"""Crossed groups: the main effects and interactions, jointly and for each predictor."""

from itertools import combinations

from ldaspec.analyses.verdict import LEVEL
from ldaspec.report.findings import Findings, Row
from ldaspec.report.tables.model import (
    WILKS,
    Grid,
    f_tests,
    field_of,
    leading_predictors,
    numeric,
    p_heading,
    validity_note,
    words,
)
from ldaspec.report.text.markup import NO_BREAK, F, P, capitalized, see
from ldaspec.report.text.numbers import count
from ldaspec.report.text.phrases import equals, f_test, p_value, part_of, sentences
from ldaspec.report.topics.registry import FACTS, OTHER_METHODS, PASSAGES, TABLES
from ldaspec.report.topics.separation.effect_sizes import ETA2, eta2_and_interval, eta2_columns
from ldaspec.wording import listed, verb

# Past this many effects, the sentences leave the figures to the table.
_MOST_SPELT = 3
_PARTIAL = f"partial{NO_BREAK}{ETA2}"
_TIMES = f"{NO_BREAK}× "


def _effects(f: Findings) -> list[tuple[tuple[str, ...], Row]]:
    """Each row of `effects`, after its columns."""
    columns = f.group_columns
    terms = (term for order in range(1, len(columns) + 1) for term in combinations(columns, order))
    return list(zip(terms, f.rows("effects"), strict=True))


def _heading(f: Findings, term: tuple[str, ...]) -> str:
    return _TIMES.join(map(f.label, term))


def _named(f: Findings, term: tuple[str, ...]) -> str:
    return f"the {_TIMES.join(map(f.column, term))} interaction" if term[1:] else f"the effect of {f.column(term[0])}"


@FACTS.add("Effects", needs="effects")
def effects_fact(f: Findings) -> str:
    if f.why_not_valid("effects") or len(effects := _effects(f)) > 2 * _MOST_SPELT + 1:
        return ""
    sizes = (f"{equals(_PARTIAL, f.style.correlation(row.eta2))}, {p_value(f.style, row.p)}" for _, row in effects)
    names = (_TIMES.join(map(f.column, term)) for term, _ in effects)
    return ", ".join(f"{name} ({size})" for name, size in zip(names, sizes, strict=True))


@PASSAGES.add("effects", needs="effects")
def effects_passage(f: Findings) -> str:
    if why := f.why_not_valid("effects"):
        return f"The factorial tests{see('effects')} are not valid, because {why}."
    effects = _effects(f)
    significant = [term for term, row in effects if row.p < LEVEL]
    if len(effects) > _MOST_SPELT:
        which = f": {listed((_named(f, term) for term in significant), most=8)}" if significant else ""
        many = part_of(len(significant), len(effects), "test") if significant else "none of the tests"
        findings = [f"At the 5% level, {many} {f.tense(verb(len(significant) or 1, 'is', 'are'))} significant"]
        findings[0] += f"{see('effects')}{which}."
    else:
        findings = [
            f"{capitalized(_named(f, term))} {f.tense('is')} {'not ' * (term not in significant)}significant, "
            f"{equals(WILKS, f.style.fraction(row.wilks))}, {f_test(f.style, row)}, "
            f"partial{NO_BREAK}{eta2_and_interval(f, row, 'effects')}{see('effects') * (row is effects[0][1])}."
            for term, row in effects
        ]
    return sentences(
        *findings,
        "With an interaction, the effect of one factor depends on the level of another, and a main effect is only "
        "an average over those levels." * any(term[1:] for term in significant),
        f"These tests assume equal spreads, which the groups {f.tense('do')} not have."
        * bool(f.value("verdict.unequal_spread")),
    )


@TABLES.add("effects", needs="effects")
def effects_table(f: Findings) -> Grid:
    terms, rows = zip(*_effects(f), strict=True)
    columns = [words("Effect", (_heading(f, term) for term in terms)), field_of(WILKS, rows, "wilks", f.style.fraction)]
    columns += [*f_tests(f, rows, "effects"), *eta2_columns(f, rows, "effects", f"Partial {ETA2}")]
    notes = ["Type III tests: each effect is tested given all the others.", validity_note(f, "effects")]
    return Grid("Multivariate tests of the main effects and interactions", columns, notes)


@PASSAGES.add("factorial", needs="factorial.p")
def factorial_passage(f: Findings) -> str:
    """Only an effect that is significant jointly is followed up."""
    tests, effects = f.table("factorial.p"), _effects(f)
    if len(tests.rows) < 2 or len(effects) > _MOST_SPELT or f.why_not_valid("factorial"):
        return ""
    clauses: list[str] = []
    for term, row in (effect for effect in effects if effect[1].p < LEVEL):
        names = [name for name, p in zip(tests.rows, tests.column(row.label), strict=True) if p < LEVEL]
        where = part_of(len(names), len(tests.rows), "predictor") if names else "no single predictor"
        where = f.columns(names) if 0 < len(names) < min(len(tests.rows), 4) else where
        clauses.append(f"{_named(f, term)} {'in' if clauses else f.tense('is') + ' significant in'} {where}")
    return f"Taken one predictor at a time, {'; '.join(clauses)}{see('factorial')}." if clauses else ""


@TABLES.add("factorial", needs="factorial.f")
def factorial_table(f: Findings) -> Grid | None:
    predictors = f.table(result := "factorial.f").rows
    shown, cut = leading_predictors(f, predictors, result)
    columns = [words("Predictor", (f.label(predictors[at]) for at in shown))]
    measures = [(F, "f", f.style.score), (p_heading(f, result), "p", f.style.probability)]
    degrees = []
    for term, row in _effects(f):
        degrees.append(f"{count(row.df1 / len(predictors))} for {_TIMES.join(map(f.column, term))}")
        for head, name, show in (*measures, (ETA2, "eta2", f.style.correlation)):
            values = f.table(f"factorial.{name}").column(row.label)
            columns.append(numeric(head, (show(values[at]) for at in shown), _heading(f, term)))
    notes = [
        f"The degrees of freedom are {listed(degrees)}, and {count(f.value('factorial.error_df'))} for error.",
        f"{ETA2} is partial. The {P}-values are not adjusted for the number of predictors.",
        validity_note(f, result),
    ]
    caption = "Main effects and interactions, one predictor at a time"
    return Grid(caption, columns, notes, cut, result) if predictors[1:] else None


@OTHER_METHODS.add("factorial", needs="effects")
def factorial_methods(f: Findings) -> str:
    shape = f"{NO_BREAK}×{NO_BREAK}".join(str(len(set(levels))) for levels in f.results.factors.values())
    analysis = f"analysis of {'covariance' if f.table('adjust.slopes') else 'variance'}"
    alone = f", and for each predictor by {analysis}" * bool(f.table("factorial.f").rows[1:])
    return (
        f"Main effects and interactions were tested in a {shape} multivariate {analysis}, by Wilks’ lambda "
        f"with Type III sums of squares and sum-to-zero contrasts{alone}."
    )
