"""One new case, for its case file: the finding, every group ranked, its measurements, and its own rule's mistakes."""

from functools import partial

import numpy as np

from ldaspec.analyses.cases.casebook import Casebook
from ldaspec.report.charts.new_cases import NewPoints, is_a_crowd
from ldaspec.report.charts.score_space import ELLIPSE_SHARE, draw_space, outlines
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.findings import Findings, Matrix, Row
from ldaspec.report.tables.model import Grid, first_rows, numeric, words
from ldaspec.report.text.markup import D2, abridged, see
from ldaspec.report.text.numbers import UNDEFINED, percent, setting, to_place
from ldaspec.report.text.phrases import sentence, sentences
from ldaspec.report.topics.registry import FIGURES, PASSAGES, TABLES
from ldaspec.report.topics.rules.confidence import confidence_note, is_checked, own_matrices
from ldaspec.report.topics.rules.decision import decision_methods
from ldaspec.report.topics.unknowns.fragments import fragment_outcome
from ldaspec.report.topics.unknowns.predictions import batch_outcome, ranked_groups
from ldaspec.report.topics.validation.confusion import confusion_grid
from ldaspec.wording import counted, listed, some

_GROUPS_BESIDE, _GROUPS_CONFUSED, _MOST_MEASUREMENTS = 4, 6, 60


def _only_case(f: Findings) -> tuple[Casebook, Row] | None:
    if not (book := f.results.casebook) or len(book.cases) != 1:
        return None
    return book, f.rows(f"{f.main}.{book.cases[0].table}")[book.cases[0].place]


def _classified(f: Findings) -> tuple[Casebook, Row] | None:
    return only if (only := _only_case(f)) and only[1].text("predicted") else None


def _how_validated(f: Findings) -> str:
    if f.spec.use or not f.headline:
        return "on cases that were held out when it was fitted"
    return f.headline.source


@PASSAGES.add("case")
def case_passage(f: Findings) -> str:
    if not (only := _classified(f)):
        return sentence(batch_outcome(f)) if _only_case(f) else ""
    record, accuracy = only[0].track_record(0), "The rule’s accuracy on new cases is not known."
    if record:
        how = "by an estimate from normal theory" if record.simulated else _how_validated(f)
        accuracy = f"The rule is right for {percent(record.accuracy)} of cases, {how}."
    # The rule's accuracy is for members of the groups, which an atypical case may not be.
    accuracy = "" if only[1].text("status") == "atypical" else fragment_outcome(f, "It") or accuracy
    return sentences(sentence(batch_outcome(f)), accuracy)


@TABLES.add("case_groups")
def groups_table(f: Findings) -> Grid | None:
    if not (only := _classified(f)):
        return None
    case, predicted = only[1], only[1].text("predicted")
    groups, cut = first_rows(every := ranked_groups(f, case), "groups", "", 60)
    strong = [place for place, group in enumerate(groups) if group == predicted]

    def of_each(name: str) -> list[float]:
        return [getattr(case, f"{name}_{group}") for group in groups]

    others = [group for group in every if group != predicted]
    rest = sum(getattr(case, f"posterior_{group}") for group in others)
    confidence = [
        case.confidence
        if group == predicted
        else (1 - case.confidence) * (posterior / rest if rest else group == others[0])
        for group, posterior in zip(groups, of_each("posterior"), strict=True)
    ]
    measures = {
        "Confidence": (confidence if is_checked(f, f.main) else [], f.style.probability),
        "Posterior": (of_each("posterior"), f.style.probability),
        D2: (of_each("d2"), f.style.score),
        "Typicality": (of_each("typicality"), f.style.probability),
    }
    columns = [words("Group", groups, strong=strong)]
    columns += [
        numeric(head, map(show, values), strong=strong)
        for head, (values, show) in measures.items()
        if set(values) - {None}
    ]
    metric = (matrices := own_matrices(f, f"{f.main}.own_covariance")) and f", by {matrices}"
    notes = [
        confidence_note(f, f.main),
        "The other groups share what is left." * is_checked(f, f.main),
        "A posterior assumes that the case belongs to one of these groups. Typicality does not: it is the chance that "
        f"a true member lies at least as far from the group’s mean{metric}. {D2} is the squared Mahalanobis distance."
        * (case.typicality is not None),
    ]
    return Grid("The groups, the most likely first", columns, notes, cut)


@TABLES.add("case_measurements")
def measurements_table(f: Findings) -> Grid | None:
    if not (only := _only_case(f)):
        return None
    (book, case), rule = only, only[0].rule
    every, baseline = rule.classifiers[0].model.features.names, rule.baseline
    odd = case.text("odd_predictor")
    as_read = dict(zip(rule.transform.names, book.cases[0].as_read.tolist(), strict=True))
    ordered = every if len(every) <= _MOST_MEASUREMENTS else sorted(every, key=lambda name: name != odd)
    names, cut = first_rows(ordered, "predictors", "", _MOST_MEASUREMENTS)
    present = map(rule.transform.names.__getitem__, book.fragments[0] or ())
    stand_ins = [name for name in present if name in rule.layout.stand_ins]
    groups = (ranked_groups(f, case) if case.text("predicted") else f.groups)[:_GROUPS_BESIDE]
    at, strong = [every.index(name) for name in names], [place for place, name in enumerate(names) if name == odd]
    means = (baseline.means + baseline.origin)[np.ix_([f.groups.index(group) for group in groups], at)]
    places, blank = [f.style.place([sd]) + 1 for sd in baseline.pooled_sd[at].tolist()], [""] * len(stand_ins)

    def printed(values: list[float]) -> list[str]:
        return [
            to_place(None if np.isnan(one) else one, place) for one, place in zip(values, places, strict=True)
        ] + blank

    columns = [words("Predictor", map(f.label, [*names, *stand_ins]), strong=strong)]
    if not f.spec.projection:
        typed = (UNDEFINED if np.isnan(as_read[name]) else setting(as_read[name]) for name in [*names, *stand_ins])
        head, over = ("Measured", "This case") if f.spec.transforms else ("This case", "")
        columns.append(numeric(head, typed, over, strong))
    if f.spec.transforms:
        values = printed([book.column(name).item() for name in names])
        columns.append(numeric("Score" if f.spec.projection else "Transformed", values, "This case", strong))
    columns += [
        numeric(f.group_heading(abridged(group)), printed(row), "Group mean")
        for group, row in zip(groups, means.tolist(), strict=True)
    ]
    columns.append(numeric("Pooled SD", printed(baseline.pooled_sd[at].tolist())))
    lacked = "a score that the case’s gaps leave unknown" if f.spec.projection else "a measurement that the case lacks"
    notes = [
        f"A dash marks {lacked}." * (book.fragments[0] is not None),
        f"{f.columns(stand_ins)} stood in for what could be worked out from it." * bool(stand_ins),
        "The means and SDs are of the transformed values." * bool(f.spec.transforms and not f.spec.projection),
        "The one in bold lies furthest from what the others predict." * bool(strong),
    ]
    which = "groups’"
    if len(groups) < len(f.groups):
        which = f"{some(len(groups), 'likeliest group')}’" if case.text("predicted") else "first groups’"
    return Grid(f"The case’s measurements beside the {which} means", columns, notes, cut)


@PASSAGES.add("case_rule")
def rule_passage(f: Findings) -> str:
    if not (only := _classified(f)):
        return ""
    cases, title = only[0].rule.baseline.counts.sum(), f.spec.methods[0].title_for(len(f.groups))
    record, group = only[0].track_record(0), f.groups.index(only[1].text("predicted"))
    recognized = ""
    if record and record.confusion is not None and record.confusion[group].any():
        share = percent(record.confusion[group, group] / record.confusion[group].sum())
        members = f"{'an estimated ' * record.simulated}{share} of the members of {f.group(f.groups[group])}"
        recognized = f"With this case’s predictors, the rule recognizes {members}{see('case_confusion')}."
    assign, measure, limit = f.spec.assign, "confidence" if is_checked(f, f.main) else "posterior", f.style.limit
    limits = [f"undetermined below a {measure} of {limit(assign.posterior)}"] * bool(assign.posterior)
    limits += [f"atypical below a typicality of {limit(assign.typicality)} in every group"] * bool(assign.typicality)
    statuses = f"A case counts as {listed(limits)}." if limits else ""
    fitted = f"{counted(round(cases), 'case')} in {some(len(f.groups), 'group')}"
    return sentences(
        f"The case was classified by {title}, fitted to {fitted}.", decision_methods(f), statuses, recognized
    )


@TABLES.add("case_confusion")
def confusion_table(f: Findings) -> Grid | None:
    if not (only := _classified(f)) or not (record := only[0].track_record(0)) or record.confusion is None:
        return None
    few = len(f.groups) <= _GROUPS_CONFUSED + 1
    groups = f.groups if few else ranked_groups(f, only[1])[:_GROUPS_CONFUSED]
    at = [f.groups.index(group) for group in groups]
    counts, heads = record.confusion[np.ix_(at, at)], groups
    if not few:
        elsewhere = record.confusion[at].sum(axis=1) - counts.sum(axis=1)
        counts, heads = np.column_stack([counts, elsewhere]), [*groups, "Any other"]
    whole = np.allclose(counts, counts.round())
    table = Matrix(groups, heads, (counts.round().astype(int) if whole else counts).tolist())
    how = "as normal theory expects it" if record.simulated else _how_validated(f)
    caption = f"Classification by the rule on this case’s predictors, {how}"
    notes = [f"The case’s {len(groups)} likeliest groups are shown." * (not few), "Counts are averages." * (not whole)]
    return confusion_grid(table, caption, notes)


@FIGURES.add("new_cases", tells=lambda f: f.spec.use or is_a_crowd(f))
def new_cases_figure(f: Findings) -> Picture | None:
    """It needs no training rows, so that a saved rule has it too."""
    book = f.results.casebook
    if not book or not (space := book.space(f.results.exhibits.sample)):
        return None
    lone_fragment = len(book.cases) == 1 and book.partial[0]
    new = NewPoints.of(f, space.cases, np.concatenate([*outlines(space), space.points]), expected=not lone_fragment)
    if not new.names:
        return None
    names = [f"LD{index + 1}" for index in range(space.centroids.shape[1])]
    titles, plane = names if lone_fragment else list(map(f.label, names)), len(names) == 2
    functions = "the first two discriminant functions" if plane else "the discriminant function"
    groups = (
        f"An ellipse holds {ELLIPSE_SHARE:.0%} of a group as the rule has it, about its centroid."
        if plane
        else "Each curve is a group’s normal distribution, about its centroid."
    )
    caption = sentences(
        f"Scores on {functions}{' of the measurements that the case has' * bool(lone_fragment)}.",
        groups,
        "Small symbols are training cases." * bool(plane and len(space.group)),
        new.note,
        "The rule has further functions, so a case need not go to the group that looks nearest."
        * bool(plane and min(len(f.groups) - 1, len(book.fragments[0] or () if lone_fragment else f.predictors)) > 2),
    )
    draw = partial(draw_space, space, new, list(map(abridged, f.groups)), f.group_column, titles)
    return Picture(caption, f"The groups and the new cases on {functions}.", draw)
