"""The Methods paragraphs, for pasting into a paper, and their references. The topics supply the sentences."""

from weakref import WeakKeyDictionary

from ldaspec.report.findings import Findings
from ldaspec.report.text.markup import NO_BREAK, italic
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.registry import OTHER_METHODS, RULE_METHODS, WORKS
from ldaspec.version import VERSION

# Under `split`, a part's pieces are wanted for what all share, for what is left of each, and for the references.
_worded: WeakKeyDictionary[Findings, list[list[str]]] = WeakKeyDictionary()


def method_paragraphs(f: Findings) -> list[str]:
    random = f.spec.shuffles_rows or any(one.uses_seed for one in f.spec.methods) or f.value("mantel.exact") is False
    software = f"The analysis was run with ldaspec {f.results.provenance.get('version', VERSION)}"
    software += f" (random seed{NO_BREAK}{f.spec.seed})." if random else "."
    if f.said is not None:
        rest = sentences(*(piece for paragraph in _pieces(f) for piece in paragraph if piece not in f.said))
        return [rest] if rest else []
    rule, other = (sentences(*pieces, *shared) for pieces, shared in zip(_pieces(f), shared_pieces(f), strict=True))
    return [rule, sentences(other, software)] if other and f.spec.group else [sentences(rule, other, software)]


def _pieces(f: Findings) -> list[list[str]]:
    """What the topics have to say in each of the two paragraphs."""
    if f not in _worded:
        _worded[f] = [list(paragraph.made(f).values()) for paragraph in (RULE_METHODS, OTHER_METHODS)]
    return _worded[f]


def shared_pieces(f: Findings) -> list[list[str]]:
    """The pieces that hold for every part of a `split`. Each part has the rest of its own."""
    by_paragraph = zip(*map(_pieces, f.parts.values()), strict=True) if f.parts else ([[]], [[]])
    return [[piece for piece in first if all(piece in other for other in others)] for first, *others in by_paragraph]


def references(f: Findings, paragraphs: list[str]) -> list[str]:
    """The works that the paragraphs cite. For a `split`, those of all the parts stand together."""
    if f.said is not None:
        return []
    paragraphs = [*paragraphs, *(piece for part in f.parts.values() for pieces in _pieces(part) for piece in pieces)]
    works = WORKS.union(*(method.works() for method in f.spec.methods))
    cited = (work for work in works if any(work.citation in paragraph for paragraph in paragraphs))
    return sorted(f"{one.authors} ({one.year}). {one.title}. {italic(one.journal)}, {one.pages}." for one in cited)
