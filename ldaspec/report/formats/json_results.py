"""Results as a JSON document of format 1: strict, free of clock time, and laid out for `git diff`."""

import json
import math
from pathlib import Path
from typing import Any

from ldaspec.analyses.result_set import ResultSet
from ldaspec.errors import mistake

FORMAT = 1
_SCALARS = (str, int, float, type(None))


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
        {"expression": check.expression, "passed": check.passed, "values": dict(check.values)}
        for check in results.checks
    ]
    return _strict(
        {
            "format": FORMAT,
            "title": results.spec.title,
            "provenance": results.provenance,
            "values": results.values,
            "tables": tables,
            "notices": notices,
            "checks": checks,
        }
    )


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
    if part := _damaged_part(document):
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


def _list_of(value: Any, kinds: type | tuple[type, ...]) -> bool:
    return isinstance(value, list) and all(isinstance(item, kinds) for item in value)


def _has(record: Any, **kinds: type) -> bool:
    return isinstance(record, dict) and all(isinstance(record.get(key), kind) for key, kind in kinds.items())


def _is_table(table: Any) -> bool:
    return (
        _has(table, title=str, rows=list, columns=list, values=list)
        and _list_of(table["rows"] + table["columns"], str)
        and len(table["values"]) == len(table["rows"])
        and all(_list_of(row, _SCALARS) and len(row) == len(table["columns"]) for row in table["values"])
    )


def _damaged_part(document: dict[str, Any]) -> str | None:
    kinds = {"title": str, "provenance": dict, "values": dict, "tables": dict, "notices": list, "checks": list}
    for key, kind in kinds.items():
        if not isinstance(document.get(key), kind):
            return key
    sound = {
        "format": document["format"] >= 1,
        "notices": all(_has(notice, code=str, level=str, message=str) for notice in document["notices"]),
        "checks": all(_has(check, expression=str, passed=bool, values=dict) for check in document["checks"]),
    }
    parts = [
        *sound.items(),
        *((name, isinstance(value, _SCALARS) or _list_of(value, str)) for name, value in document["values"].items()),
        *((name, _is_table(table)) for name, table in document["tables"].items()),
    ]
    return next((name for name, whole in parts if not whole), None)
