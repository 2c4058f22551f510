"""The Methods paragraphs, for pasting into a paper, and their references. The topics supply the sentences."""

from ldaspec.report.findings import Findings
from ldaspec.report.text.markup import NO_BREAK, italic
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.registry import OTHER_METHODS, RULE_METHODS, WORKS
from ldaspec.version import VERSION

_SECTIONS = {"outliers": "outliers", "assumptions": "assumptions", "distances": "distances", "effect_sizes": "data"}


def method_paragraphs(f: Findings) -> list[str]:
    random = f.spec.shuffles_rows or any(one.uses_seed for one in f.spec.methods) or f.value("mantel.exact") is False
    software = f"The analysis was run with ldaspec {f.results.provenance.get('version', VERSION)}"
    software += f" (random seed{NO_BREAK}{f.spec.seed})." if random else "."
    if f.said is not None:
        own = sentences(*(piece for paragraph in _pieces(f) for piece in paragraph if piece not in f.said))
        return [own] if own else []
    rule, other = (sentences(*own, *shared) for own, shared in zip(_pieces(f), shared_pieces(f), strict=True))
    return [rule, sentences(other, software)] if other and f.spec.group else [sentences(rule, other, software)]


def _pieces(f: Findings) -> list[list[str]]:
    """Of each of the two paragraphs."""
    others = [piece for name, piece in OTHER_METHODS.made(f).items() if not _goes_unreported(f, name)]
    return [list(RULE_METHODS.made(f).values()), others]


def _goes_unreported(f: Findings, name: str) -> bool:
    """Whether the spec leaves out the section with this piece's results. A report of Methods alone has them all."""
    if name not in _SECTIONS or not f.choice.sections - {"methods"}:
        return False
    if name == "outliers" and (
        f.spec.outliers.excludes or any(notice.level == "warning" for notice in f.notices("outliers_flagged"))
    ):
        return False
    return _SECTIONS[name] not in f.choice.sections


def shared_pieces(f: Findings) -> list[list[str]]:
    """Those that hold for every part of a `split`. Each part has the rest of its own."""
    by_paragraph = zip(*map(_pieces, f.parts.values()), strict=True) if f.parts else ([[]], [[]])
    return [[piece for piece in first if all(piece in other for other in others)] for first, *others in by_paragraph]


def references(f: Findings, paragraphs: list[str]) -> list[str]:
    """For a `split`, those of all the parts stand together."""
    if f.said is not None:
        return []
    paragraphs = [*paragraphs, *(piece for part in f.parts.values() for pieces in _pieces(part) for piece in pieces)]
    works = WORKS.union(*(method.works() for method in f.spec.methods))
    cited = (work for work in works if any(work.citation in paragraph for paragraph in paragraphs))
    return sorted(f"{one.authors} ({one.year}). {one.title}. {italic(one.journal)}, {one.pages}." for one in cited)
