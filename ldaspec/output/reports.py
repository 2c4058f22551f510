"""Writes a run's reports, each in the format of its extension."""

from collections.abc import Sequence

from ldaspec.language.spec import Report
from ldaspec.output.documents import results_json
from ldaspec.output.staging import Stage
from ldaspec.results import ResultSet


def write_reports(results: ResultSet, reports: Sequence[Report], stage: Stage) -> list[str]:
    for report in reports:
        if report.file.path.suffix.lower() == ".json":
            stage(report.file.path).write_bytes(results_json(results).encode())
    return []
