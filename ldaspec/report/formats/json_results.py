"""Results as a JSON document of format 1: strict, free of clock time, and laid out for `git diff`."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ldaspec.analyses.result_set import ResultSet
from ldaspec.errors import mistake

FORMAT = 1
# What a document must hold: a dict stands for its members' shapes, and a list for that of each item.
_SCALAR = str | int | float | None
_TABLE = {"title": str, "rows": [str], "columns": [str], "values": [[_SCALAR]]}
_DOCUMENT = {
    "title": str,
    "provenance": dict,
    "values": dict,
    "tables": dict,
    "notices": [{"code": str, "level": str, "message": str}],
    "checks": [{"expression": str, "passed": bool, "values": dict}],
}


def results_document(results: ResultSet) -> dict[str, Any]:
    tables = {
        name: {"title": table.title, "rows": table.rows, "columns": table.columns, "values": table.values}
        for name, table in results.tables.items()
    }
    notices = [
        {"code": notice.code, "level": notice.level, "message": notice.message}
        | ({"about": ", ".join(notice.about)} if notice.about else {})
        for notice in results.notices
    ]
    checks = [
        {"expression": check.expression, "passed": check.passed, "values": {**check.values}}
        | ({"part": check.part} if check.part else {})
        for check in results.checks
    ]
    about = {"format": FORMAT, "title": results.spec.title, "provenance": results.provenance}
    document = _strict({**about, "values": results.values, "tables": tables, "notices": notices, "checks": checks})
    parts = {value: results_document(part) for value, part in results.parts.items()}
    return document | ({"parts": parts} if parts else {})


def results_json(results: ResultSet) -> str:
    return json_text(results_document(results)) + "\n"


def read_results(path: Path | str) -> dict[str, Any]:
    remedy = "write it again with `ldaspec run SPEC -o results.json`"
    try:
        document = json.loads(Path(path).read_bytes(), parse_constant=_refuse_constant)
    except OSError as error:
        raise mistake(f"can't read {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise mistake(f"{path} is not valid JSON: {error}", help=remedy) from error
    if not isinstance(document, dict) or type(document.get("format")) is not int or "tables" not in document:
        raise mistake(f"{path} is not an ldaspec results file", help=remedy)
    if document["format"] > FORMAT:
        raise mistake(
            f"{path} has results of format {document['format']}, and this ldaspec reads format {FORMAT}",
            help="upgrade ldaspec",
        )
    document.setdefault("checks", [])
    if part := "format" if document["format"] < 1 else next(_damaged_parts(document), ""):
        raise mistake(f"{path} is damaged: `{part}` is missing or has the wrong shape", help=remedy)
    return document


def _strict(value: Any) -> Any:
    """A copy with null for whatever JSON has no number for."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    return value


def json_text(value: Any, indent: str = "") -> str:
    """One member a line, except that a list of scalars, such as a table's row, stays on one."""
    inner = indent + "  "
    if isinstance(value, dict) and value:
        members = (f"{inner}{json_text(key, inner)}: {json_text(item, inner)}" for key, item in value.items())
        return "{\n" + ",\n".join(members) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], list | dict):
        return "[\n" + ",\n".join(inner + json_text(item, inner) for item in value) + f"\n{indent}]"
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")


def _fits(value: Any, shape: Any) -> bool:
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(_fits(value.get(key), inner) for key, inner in shape.items())
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(item, shape[0]) for item in value)
    return isinstance(value, shape)


def _damaged_parts(document: dict[str, Any]) -> Iterator[str]:
    """Only the first can be asked for, since each test relies on those before it."""
    yield from (key for key, shape in _DOCUMENT.items() if not _fits(document.get(key), shape))
    yield from (name for name, one in document["values"].items() if not (_fits(one, _SCALAR) or _fits(one, [str])))
    for name, table in document["tables"].items():
        if not _fits(table, _TABLE) or list(map(len, table["values"])) != [len(table["columns"])] * len(table["rows"]):
            yield name
    if not isinstance(parts := document.get("parts", {}), dict):
        yield "parts"
    for value, part in parts.items():
        whole = isinstance(part, dict) and "parts" not in part
        yield from (f"{value}: {name}" for name in (_damaged_parts(part) if whole else ["parts"]))
