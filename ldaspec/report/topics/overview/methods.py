"""The Methods paragraphs, for pasting into a paper, and their references. The topics supply the sentences."""

from ldaspec.report.findings import Findings
from ldaspec.report.text.markup import NO_BREAK, italic
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.registry import OTHER_METHODS, RULE_METHODS, WORKS
from ldaspec.version import VERSION


def method_paragraphs(f: Findings) -> list[str]:
    random = f.spec.shuffles_rows or any(one.uses_seed for one in f.spec.methods) or f.value("mantel.exact") is False
    software = f"The analysis was run with ldaspec {f.results.provenance.get('version', VERSION)}"
    software += f" (random seed{NO_BREAK}{f.spec.seed})." if random else "."
    rule, other = (sentences(*paragraph.made(f).values()) for paragraph in (RULE_METHODS, OTHER_METHODS))
    return [rule, sentences(other, software)] if other and f.groups else [sentences(rule, other, software)]


def references(f: Findings, paragraphs: list[str]) -> list[str]:
    works = WORKS.union(*(method.works() for method in f.spec.methods))
    cited = (work for work in works if any(work.citation in paragraph for paragraph in paragraphs))
    return sorted(f"{one.authors} ({one.year}). {one.title}. {italic(one.journal)}, {one.pages}." for one in cited)
