"""The transforms that look at one row at a time, and so learn nothing from the data."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.data.dataset import Layout
from ldaspec.engine.blocks import Block
from ldaspec.engine.sources import Batch
from ldaspec.errors import LdaspecError, mistake
from ldaspec.immutable import immutable
from ldaspec.language.statements.preparation import Transform
from ldaspec.stats.savgol import savitzky_golay
from ldaspec.syntax.spelling import format_name, format_number
from ldaspec.wording import counted

_POINTWISE = {"log": np.log, "log10": np.log10, "sqrt": np.sqrt, "clr": np.log}


@immutable
class RowTransform:
    """Applies `steps` to the `numeric` columns, then subtracts `origin`."""

    steps: tuple[Transform, ...]
    names: tuple[str, ...]
    numeric: Ints
    origin: Floats

    @staticmethod
    def of(transforms: tuple[Transform, ...], layout: Layout) -> RowTransform:
        steps = tuple(step for step in transforms if step.by_row)
        numeric = np.flatnonzero([column.level is None and column.role == "predictor" for column in layout.columns])
        for step in steps:
            if len(numeric) < (least := step.window or 1 + step.mixes_columns):
                reason = f"`{step.kind}` needs at least {counted(least, 'numeric predictor')}"
                raise mistake(
                    reason,
                    step.span,
                    help=f"{'narrow its window' if step.window else 'remove it'}, or list more `predictors`",
                )
        return RowTransform(steps, tuple(one.name for one in layout.columns), numeric, np.zeros(len(layout.columns)))

    @property
    def mixes_columns(self) -> bool:
        return any(step.mixes_columns for step in self.steps)

    def centred_on(self, x: Floats) -> RowTransform:
        """Takes out any offset that dwarfs the spread of these rows: means could not be held exactly enough."""
        offset = self.numeric[(np.abs(x[0]) / 1000 > np.ptp(x, axis=0))[self.numeric]]
        origin = np.zeros(x.shape[1])
        # Their mean, and not one of them, since a saved rule holds the origin.
        origin[offset] = x[0, offset] + (x[:, offset] - x[0, offset]).mean(axis=0)
        return replace(self, origin=origin)

    def used_rows(self, batch: Batch) -> Block:
        return Block.of(batch, self.apply(batch, batch.used)).where(batch.used)

    def apply(self, batch: Batch, wanted: Flags) -> Floats:
        """Only the `wanted` rows have to be in the domain; the others may come out as anything."""
        x = batch.x
        if self.steps:
            values = x[:, self.numeric]
            for step in self.steps:
                with np.errstate(all="ignore"):
                    values = self._step(step, values, batch, wanted)
            x = np.array(x)
            x[:, self.numeric] = values
        return x - self.origin if self.origin.any() else x

    def _step(self, step: Transform, values: Floats, batch: Batch, wanted: Flags) -> Floats:
        if step.kind == "savgol":
            return savitzky_golay(values, step.window, step.derivative)
        if step.kind == "snv":
            flat = wanted & (values.min(axis=1) == values.max(axis=1))
            if flat.any():
                raise mistake(
                    f"`snv` can't scale {batch.locate(int(flat.argmax()))}: all its predictors have one value",
                    step.span,
                    help="correct the row, or leave it out with `where`",
                )
            return (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, ddof=1, keepdims=True)
        outside = (values < 0 if step.kind == "sqrt" else values <= 0) & wanted[:, None]
        if outside.any():
            raise self._outside_domain(step, values, outside, batch)
        values = _POINTWISE[step.kind](values)
        return values - values.mean(axis=1, keepdims=True) if step.kind == "clr" else values

    def _outside_domain(self, step: Transform, values: Floats, outside: Flags, batch: Batch) -> LdaspecError:
        row, column = np.argwhere(outside)[0].tolist()
        name, value = self.names[self.numeric[column]], values[row, column]
        earlier = "" if step is self.steps[0] else " after the transforms before it"
        need, test = ("of 0 or more", ">=") if step.kind == "sqrt" else ("above 0", ">")
        columns = [format_name(self.names[at]) for at in self.numeric[outside.any(axis=0)]]
        cells = np.unique(batch.x[:, self.numeric][outside]).tolist()
        ways = ["correct the value"]
        if cells == [0] and batch.used[row]:
            ways.append(
                "if 0 means too little to detect, write `nondetects 0.65, codes = [0]` where the rule is fitted"
            )
        if batch.used[row] and not earlier:
            condition = " and ".join(f"{written} {test} 0" for written in columns)
            ways.append(f"to leave such rows out, write `where {condition}`")
        elif len(cells) <= 10:
            codes = ", ".join(map(format_number, cells))
            ways.append(f"if it means that there is no value, write `blank {codes}, columns = [{', '.join(columns)}]`")
        message = f"`{step.kind}` needs values {need}, but `{name}` is {value:g}{earlier} in {batch.locate(row)}"
        return mistake(message, step.span, help="; ".join(ways))
