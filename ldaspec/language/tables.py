"""Tables from Python, in the place of the files of `validate` and `predict`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ldaspec.errors import LdaspecError, mistake
from ldaspec.language.consistency import inconsistencies
from ldaspec.language.spec import Spec
from ldaspec.language.statements.sources import Predict, Source, Validate
from ldaspec.syntax.tokens import is_token
from ldaspec.syntax.values import File


def with_validations(spec: Spec, tables: Mapping[str | None, object]) -> Spec:
    """Each table takes the place of the statement with its name, or is added. None names a spec's only one."""
    statements = {one.name: one for one in _grouped(spec, "validate").validations}
    for name, table in tables.items():
        if name is None and len(statements) > 1:
            example = ", ".join(f'"{name}": …' for name in statements)
            raise mistake("the spec has several `validate` statements", help=f"name the tables: validate={{{example}}}")
        name = next(iter(statements), Validate.name) if name is None else name
        if not (isinstance(name, str) and name.isidentifier() and is_token("NAME", name)):
            raise mistake(f"{name!r} can't be part of a result's name", help="use letters, digits and underscores")
        earlier = statements.get(name)
        statements[name] = Validate(_source(table, f"the {name} table", earlier.source if earlier else None), name)
    return _checked(replace(spec, validations=tuple(statements.values())))


def with_new_cases(spec: Spec, table: object) -> Spec:
    """The table takes the place of the file that the spec predicts, or is added."""
    statements = list(_grouped(spec, "predict").predictions)
    files = [place for place, one in enumerate(statements) if one.source]
    if len(files) > 1:
        reason = "one table can't stand for several files of `predict`"
        raise mistake(reason, statements[files[1]].span, help="remove all but one, or call `predict` on the results")
    place = files[0] if files else len(statements)
    earlier = statements[place] if files else Predict()
    statements[place : place + 1] = [replace(earlier, source=_source(table, "the new table", earlier.source))]
    return _checked(replace(spec, predictions=tuple(statements)))


def without_tables(spec: Spec) -> Spec:
    """An empty tuple takes the place of each table, so that its source still doesn't pass for a file."""

    def emptied(source: Source) -> Source:
        return source if source.table is None else replace(source, table=())

    validations = (replace(validate, source=emptied(validate.source)) for validate in spec.validations)
    predictions = (replace(predict, source=predict.source and emptied(predict.source)) for predict in spec.predictions)
    return replace(spec, validations=tuple(validations), predictions=tuple(predictions))


def _source(table: object, name: str, earlier: Source | None) -> Source:
    return Source(File(Path(name), name), missing=earlier.missing if earlier else (), table=table)


def _grouped(spec: Spec, keyword: str) -> Spec:
    if not (spec.group or spec.use):
        raise mistake(f"`{keyword}` needs groups", help="name the column of labels, as in: group species")
    return spec


def _checked(spec: Spec) -> Spec:
    if mistakes := list(inconsistencies(spec, set())):
        raise LdaspecError(*mistakes)
    return spec
