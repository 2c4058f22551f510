"""One side of a comparison: a spec that is run without writing anything, or a results file."""

import os
from dataclasses import field, replace
from pathlib import Path

from ldaspec.cli.diff.changes import Document, flattened
from ldaspec.cli.progress import progress_bar
from ldaspec.cli.startup import load_numpy
from ldaspec.cli.wildcards import one_match
from ldaspec.errors import LdaspecError, mistake
from ldaspec.immutable import immutable
from ldaspec.language.load import Draft, draft_of_file
from ldaspec.report.formats.json_results import read_results, results_document
from ldaspec.running.inputs import sound_spec


@immutable
class Side:
    """A run to compare. `cases` has the columns of `export` that say where each row went; a results file lacks them."""

    document: Document
    cases: dict[str, list[str]] | None = None
    notes: list[str] = field(default_factory=list)


def load_side(typed: str) -> Side:
    revision, colon, name = typed.partition(":")
    if os.path.exists(typed) or not colon or Path(typed).is_absolute():
        path = one_match(Path(typed))
        return _of_results(path, str(path)) if _is_results(path) else _of_spec(draft_of_file(path))
    if not revision or not name:
        raise mistake(f"`{typed}` needs both a revision and a file", help="for example: HEAD:birds.lda")
    from ldaspec.cli.diff.revisions import checked_out

    with checked_out(revision) as checkout:
        with progress_bar(label=f"Copying from {revision}"):
            path = checkout.find(name)
            if _is_results(path):
                return _of_results(path, typed)
            draft = checkout.draft(path, typed)
        notes = [
            f"{file} isn't in the revision {revision}, so it was read as it is now."
            for file in dict.fromkeys(checkout.borrowed)
        ]
        return replace(_of_spec(draft), notes=notes)


def _is_results(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _of_results(path: Path, name: str) -> Side:
    try:
        return Side(flattened(read_results(path)))
    except LdaspecError as error:
        renamed = (replace(one, message=one.message.replace(str(path), name)) for one in error.diagnostics)
        raise LdaspecError(*renamed) from None


def _of_spec(draft: Draft) -> Side:
    spec = sound_spec(draft)
    load_numpy()
    from ldaspec.api import run

    with progress_bar() as progress:
        results = run(spec, progress=progress)
        cases = None
        if spec.data and spec.group:
            frame = results.cases
            wanted = [column for column in ("id", "group", "predicted", "cv_predicted") if column in frame]
            cases = {column: frame[column].astype("string").fillna("").tolist() for column in wanted}
    return Side(flattened(results_document(results)), cases)
