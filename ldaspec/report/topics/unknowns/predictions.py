"""What became of new and unlabelled cases."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import accumulate

from ldaspec.limits import LISTED_CASES
from ldaspec.report.drawing.axis import Scale
from ldaspec.report.drawing.bars import LabelledRows, top_note
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.legend import box_key, legend_under
from ldaspec.report.drawing.panel import AXIS_LINE
from ldaspec.report.drawing.shapes import Drawing, Paint
from ldaspec.report.drawing.style import GREY, WIDTH, look_of, tint
from ldaspec.report.findings import Findings, Row
from ldaspec.report.tables.layout import in_one_panel
from ldaspec.report.tables.model import Grid, GridColumn, field_of, first_rows, numeric, stub, words
from ldaspec.report.text.markup import NO_BREAK, see
from ldaspec.report.text.numbers import count
from ldaspec.report.text.phrases import in_two_lines, sentence, sentences
from ldaspec.report.topics.registry import FACTS, PASSAGES, TABLES
from ldaspec.report.topics.rules.confidence import confidence_columns, confidence_note, confidence_term, is_checked
from ldaspec.report.topics.unknowns.fragments import accuracy_note, shortfall
from ldaspec.rules.decision import TIE
from ldaspec.wording import counted, listed, some, verb

_OUTCOMES = {
    "assigned": "assigned",
    "undetermined": "left undetermined",
    "atypical": "atypical of every group",
    "incomplete": "too incomplete to classify",
}
_FILLS = {"assigned": 1.0, "undetermined": 0.35, "atypical": 0.0}  # how strong a colour each status has
_PAGE_ONE_BARS = 15


def _posterior(f: Findings, case: Row, group: str) -> str:
    return f.style.probability(getattr(case, f"posterior_{group}"))


def ranked_groups(f: Findings, case: Row) -> list[str]:
    """The likeliest first. Posteriors that underflow to 0 can still be ranked by distance."""
    ranks = {group: (getattr(case, f"posterior_{group}"), -(getattr(case, f"d2_{group}") or 0)) for group in f.groups}
    return sorted((group for group in f.groups if ranks[group][0] is not None), key=ranks.__getitem__, reverse=True)


def _runner_up(f: Findings, case: Row) -> str:
    return next((group for group in ranked_groups(f, case) if group != case.text("predicted")), "")


def _overruled(f: Findings, case: Row) -> bool:
    """Whether costs or a threshold sent it to a group that is less likely than another."""
    assigned, rival = (getattr(case, f"posterior_{group}") for group in (case.text("predicted"), _runner_up(f, case)))
    return assigned is not None and rival is not None and assigned < rival - TIE


def _overruler(f: Findings) -> str:
    return "the costs" if f.spec.costs else "the threshold"


def _reason(f: Findings, method: str, case: Row) -> str:
    """Why a case needs a decision, with the limit that applied. Empty if it needs none."""
    measure, assign = "confidence" if is_checked(f, method) else "posterior", f.spec.assign
    reason = {
        "undetermined": f"{measure} below{NO_BREAK}{f.style.limit(assign.posterior)}",
        "atypical": f"typicality below{NO_BREAK}{f.style.limit(assign.typicality)}",
        "incomplete": "measurements missing",
    }.get(case.text("status"), "")
    odd = case.text("odd_predictor") and f"check {f.label(case.text('odd_predictor'))}"
    return "; ".join(filter(None, [reason, odd, f"less likely group, by {_overruler(f)}" * _overruled(f, case)]))


def batch_outcome(f: Findings) -> str:
    """A sentence without its full stop."""
    if (batch := f.values(f.main, "new")).n == 1:
        return _one_case(f, f.rows(f"{f.main}.predictions")[0], "The new case")
    return _tally({status: getattr(batch, status) or 0 for status in _OUTCOMES}, "new case")


def _tally(statuses: Mapping[str, float], noun: str) -> str:
    outcomes = {outcome: statuses[status] for status, outcome in _OUTCOMES.items() if statuses[status]}
    total = sum(statuses.values())
    if len(outcomes) == 1:
        few: dict[float, str] = {1: f"The one {noun} was", 2: f"Both {noun}s were"}
        return f"{few.get(total, f'All {counted(total, noun)} were')} {listed(outcomes)}"
    parts = listed(f"{count(n)} {verb(n, 'was', 'were')} {outcome}" for outcome, n in outcomes.items())
    return parts and f"Of {counted(total, noun)}, {parts}"


def _one_case(f: Findings, case: Row, name: str) -> str:
    if not case.text("predicted"):
        return f"{name} {f.tense('lacks')} the measurements to be classified"
    group, sure = f.group(case.text("predicted")), f.style.probability(case.confidence)
    if _overruled(f, case) and case.text("status") != "atypical":
        rival = _runner_up(f, case)
        outcome = "assigned to" if case.text("status") == "assigned" else "undetermined: it would go to"
        likelier = f"{f.group(rival)} {f.tense('is')} more likely (posterior {_posterior(f, case, rival)})"
        return f"{name} {f.tense('is')} {outcome} {group} because of {_overruler(f)}, although {likelier}"
    odd = (
        case.text("odd_predictor")
        and f"; it {f.tense('is')} most out of line in {f.column(case.text('odd_predictor'))}"
    )
    return {
        "atypical": (
            f"{name} {f.tense('is')} nearest to {group}, but atypical of every group, so it may belong to none of "
            f"them{odd}"
        ),
        "undetermined": (
            f"{name} {f.tense('is')} undetermined: it {f.tense('leans')} to {group}, but its {confidence_term(f)} "
            f"{f.tense('is')} only {sure}"
        ),
    }.get(case.text("status"), f"{name} {f.tense('is')} assigned to {group} ({confidence_term(f)} {sure})")


FACTS.add("New cases", runs=["fit"])(batch_outcome)


@FACTS.add("Not assigned", runs=["use"])
def not_assigned_fact(f: Findings) -> str:
    cases = f.rows(f"{f.main}.predictions")
    # Bare numbers would be read as counts.
    named = [(f"case{NO_BREAK}{one.label}" if one.label.isdigit() else one.label, one.text("status")) for one in cases]
    items = [f"{name}{NO_BREAK}({status})" for name, status in named if status != "assigned"]
    return in_two_lines(items) if (f.value(f"{f.main}.new.n") or 0) <= len(cases) else ""


@PASSAGES.add("predictions")
def predictions_passage(f: Findings) -> str:
    cases, text = f.rows(f"{f.main}.predictions"), sentence(batch_outcome(f), see("predictions", f.main))
    odd = [case for case in cases if case.text("status") == "atypical" and len(cases) > 1]
    if odd and f.value(f"{f.main}.new.atypical") == 1:
        text += f" {_one_case(f, odd[0], f'Case {odd[0].label}')}."
    elif odd:
        text += (
            " An atypical case still has a nearest group, and often a high posterior for it, but may belong to none."
        )
    if len(cases) > 1 and (overruled := sum(_overruled(f, case) for case in cases)):
        among = f" of the first {len(cases):,}" if len(cases) >= LISTED_CASES else ""
        text += (
            f" Because of {_overruler(f)}, {some(overruled, 'case')}{among} went to a group other than the most likely."
        )
    if text and f.notices("chance_level") and not f.spec.use:
        text += " The rule has not been shown to beat chance, so its assignments carry little weight."
    return text


@PASSAGES.add("unlabelled")
def unlabelled_passage(f: Findings) -> str:
    cases, incomplete = f.rows(f"{f.main}.unlabelled"), f.spec.missing == "available"
    noun = "unlabelled or incomplete row" if incomplete else "unlabelled row"
    outcome = _tally(Counter(case.text("status") for case in cases), noun)
    return outcome and sentences(
        sentence(outcome, see("unlabelled", f.main)),
        f"These are the first {len(cases):,} such rows." if len(cases) >= LISTED_CASES else "",
        "Incomplete rows are classified on the measurements that they have; nothing is imputed." if incomplete else "",
    )


@TABLES.add("predictions", needs="{}.predictions")
def predictions_table(f: Findings, method: str) -> Grid:
    return _cases_table(f, method, "predictions", "New cases", "Case")


@TABLES.add("unlabelled", needs="{}.unlabelled")
def unlabelled_table(f: Findings, method: str) -> Grid:
    kind = "Unlabelled and incomplete rows" if f.spec.missing == "available" else "Unlabelled rows"
    return _cases_table(f, method, "unlabelled", f"{kind}, classified but not used in the fit", f.id_heading)


def _cases_table(f: Findings, method: str, name: str, caption: str, head: str) -> Grid:
    """Those that need a decision come first."""
    cases = every = sorted(
        f.rows(f"{method}.{name}"), key=lambda case: (case.text("status") == "assigned", not _reason(f, method, case))
    )
    cut, most = "", 200 if f.spec.use else 50
    if len(every) > most:
        cases = every[: most // 2]
        more = name == "predictions" and len(every) < f.values(method, "new").n
        among = f"the {'first ' if more else ''}{len(every):,}"
        cut = f"{len(cases)} of {among} cases are shown."
    groups, runners_up = [case.text("predicted") for case in cases], [_runner_up(f, case) for case in cases]
    reasons, note = [_reason(f, method, case) for case in cases], ""
    doubtful = [row for row, case in enumerate(cases) if case.text("status") != "assigned"]
    columns = [stub(head, cases), words("Status", (case.text("status") for case in cases), strong=doubtful)]
    predicted, sureness, *spare = _predicted_columns(f, method, "Predicted group", cases, groups)
    columns += [predicted, sureness, *spare]
    if len(f.groups) > 2:
        rival = words("Runner-up", runners_up)
        posterior = numeric("Posterior", map(partial(_posterior, f), cases, runners_up))
        columns, spare = [*columns, rival, posterior], [rival, posterior, *spare]
    if any(case.typicality is not None for case in cases):
        columns.append(field_of("Typicality", cases, "typicality", f.style.probability))
        note = (
            "A posterior assumes that the case belongs to one of the groups. Typicality does not: it is the chance "
            "that a true member lies at least as far from the group’s mean, for the group that the case fits best."
        )
    lacks = [shortfall(f, method, case) for case in cases]
    notes = [confidence_note(f, method), note, accuracy_note(f) * any(lacks)]
    if any(reasons) or any(lacks):
        remarks = ["; ".join(filter(None, pair)) for pair in zip(reasons, lacks, strict=True)]
        columns.append(GridColumn("Remarks" if any(lacks) else "Reason", remarks, text=True))
    if any(reasons):
        caption += ", those that need a decision first" * (not all(reasons))
    # A long list is of no use with each case's reason on another page than its group.
    columns = columns if f.choice.asks_for(name) else in_one_panel(columns, spare[::-1])
    return Grid(caption + f.which_method(method, " ({})"), columns, notes, cut)


def _predicted_columns(
    f: Findings, method: str, head: str, cases: Sequence[Row], groups: list[str], over: str = ""
) -> list[GridColumn]:
    sureness = [
        (case.confidence, getattr(case, f"posterior_{group}")) for case, group in zip(cases, groups, strict=True)
    ]
    return [words(head, groups, over), *confidence_columns(f, method, sureness, over)]


def _answers(f: Findings) -> dict[str, list[str]]:
    """Each method's groups for the new cases, where there are several methods."""
    answers = {name: [case.text("predicted") for case in f.rows(f"{name}.predictions")] for name in f.methods}
    return {name: groups for name, groups in answers.items() if groups} if sum(map(bool, answers.values())) > 1 else {}


@PASSAGES.add("other_predictions")
def other_predictions_passage(f: Findings) -> str:
    splits = [len(set(groups)) > 1 for groups in zip(*_answers(f).values(), strict=True)]
    if len(splits) == 1:
        return f"The methods {'disagree' if splits[0] else 'agree'} on its group{see('other_predictions')}."
    which = f"disagree on {sum(splits):,} of" if any(splits) else "agree on all of"
    among = f"the {'first ' if len(splits) >= LISTED_CASES else ''}{some(len(splits), 'case')}"
    return f"The methods {which} {among}{see('other_predictions')}." if splits else ""


@TABLES.add("other_predictions")
def other_predictions_table(f: Findings) -> Grid | None:
    columns = []
    for method, groups in _answers(f).items():
        cases, cut = first_rows(f.rows(f"{method}.predictions"), "cases", "", 25)
        columns += _predicted_columns(f, method, "Group", cases, groups[: len(cases)], f.method_heading(method))[:2]
    return Grid("New cases under each method", [stub("Case", cases), *columns], cut=cut) if columns else None


@TABLES.add("batch")
def batch_table(f: Findings, most: int = 50) -> Grid | None:
    every, incomplete = f.rows(f"{f.main}.new.by_group"), f.value(f"{f.main}.new.incomplete")
    if sum(row.n for row in every) < (1 if f.spec.use else 10):
        return None
    rows = every if len(every) <= most else sorted(every, key=lambda row: -row.n)[:most]
    columns = [words("Predicted group", [*(row.label for row in rows), "Total"])]
    for name in (*_FILLS, "n"):
        counts = [*(getattr(row, name) for row in rows), sum(getattr(row, name) for row in every)]
        columns.append(numeric("All" if name == "n" else name.capitalize(), map(count, counts)))
    notes = [
        f"The {most} largest of {len(every)} groups are shown; the total is of all." if rows is not every else "",
        f"Another {count(incomplete)} lacked measurements and could not be classified." if incomplete else "",
    ]
    return Grid("New cases by predicted group and status", columns, notes, total=True)


def batch_figure(f: Findings) -> Picture | None:
    every = f.rows(f"{f.main}.new.by_group")
    if not (most := max((row.n for row in every), default=0)):
        return None
    top = sorted(sorted(range(len(every)), key=lambda group: -every[group].n)[:_PAGE_ONE_BARS])

    def paint(colour: str, strength: float) -> Paint:
        return Paint(fill=tint(colour, strength), stroke=colour, width=0.6)

    def draw() -> Drawing:
        rows = LabelledRows([every[group].label for group in top], 160)
        panel = rows.panel(Scale(0, 1.02 * most, min(280, rows.room - 50), "New cases", whole=True))
        for row, group in enumerate(top):
            counts = [getattr(every[group], status) for status in _FILLS]
            for end, n, strength in zip(accumulate(counts), counts, _FILLS.values(), strict=True):
                if n:
                    rows.drawing.boxes([rows.bar(panel, row, end - n, end)], paint(look_of(group).colour, strength))
        panel.vertical(0, AXIS_LINE)
        rows.finish(panel, [count(every[group].n) for group in top])
        keys = [box_key(status.capitalize(), paint(GREY, strength)) for status, strength in _FILLS.items()]
        legend_under(keys, WIDTH).draw_under(rows.drawing, panel.x.length / 2)
        return rows.drawing

    cut = top_note(len(top), len(every), "groups with most cases")
    alt = "Stacked bar chart of the new cases by predicted group and status."
    return Picture(sentences("The new cases, by predicted group and status.", cut), alt, draw)
