"""One side of a comparison: a spec that is run without writing anything, or a results file."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from ldaspec.cli.diff.changes import Document
from ldaspec.cli.terminal import progress_bar
from ldaspec.errors import LdaspecError, mistake
from ldaspec.language.compose import read_source
from ldaspec.language.load import draft_of_file
from ldaspec.report.formats.json_results import read_results, results_document
from ldaspec.running.inputs import sound_spec


@dataclass(frozen=True)
class Side:
    """A run to compare. `cases` has the columns of `export` that say where each row went; a results file lacks them."""

    document: Document
    cases: dict[str, list[str]] | None = None
    notes: list[str] = field(default_factory=list)


def load_side(typed: str) -> Side:
    revision, colon, name = typed.partition(":")
    if os.path.exists(typed) or not colon:
        return _load(Path(typed), typed)
    if not revision or not name:
        raise mistake(f"`{typed}` needs both a revision and a file", help="for example: HEAD:birds.lda")
    from ldaspec.cli.diff.revisions import checked_out

    with checked_out(revision) as checkout:
        path = checkout.find(name)
        if path.suffix.lower() != ".json":
            checkout.gather_inputs(path)
        notes = [f"{file} isn't in the revision {revision}, so it was read as it is now." for file in checkout.borrowed]
        return replace(_load(path, typed), notes=notes)


def _load(path: Path, name: str) -> Side:
    if path.suffix.lower() == ".json":
        try:
            return Side(read_results(path))
        except LdaspecError as error:
            renamed = (replace(one, message=one.message.replace(str(path), name)) for one in error.diagnostics)
            raise LdaspecError(*renamed) from None
    spec = sound_spec(draft_of_file(path, source=read_source(path, name)))
    from ldaspec.api import run

    with progress_bar() as progress:
        results = run(spec, progress=progress)
        cases = None
        if spec.data and spec.group:
            frame = results.cases
            wanted = [column for column in ("id", "group", "predicted", "cv_predicted") if column in frame]
            cases = {column: frame[column].astype("string").fillna("").tolist() for column in wanted}
    return Side(results_document(results), cases)
