"""Populations whose truth is known, from which samples of any size can be drawn."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

SHAPES = ("normal", "heavy tails", "skewed")


def noise(rng, shape, rows, columns):
    """With mean 0 and variance 1: normal, multivariate t on 5 df, or independent gamma with a skewness of 1."""
    if shape == "skewed":
        return (rng.gamma(4, size=(rows, columns)) - 4) / 2
    z = rng.normal(size=(rows, columns))
    return z * np.sqrt(3 / rng.chisquare(5, size=(rows, 1))) if shape == "heavy tails" else z


@dataclass(frozen=True)
class Population:
    """Groups `a`, `b`, … whose means lie `gap` apart along the first `signal` columns. The last has the SD `spread`.

    Rows come from `units` sites, or with `nested` from so many subjects of each group. A unit has its own mean in
    each group, `unit_sd` from the group's.
    """

    sizes: tuple[int, ...]
    columns: int
    gap: float = 0.0
    signal: int = 1
    spread: float = 1.0
    units: int = 0
    nested: bool = False
    unit_sd: float = 0.8
    shape: str = "normal"
    weighting: tuple[float, ...] = ()  # for each group, the SD of the logarithm of its sampling weights `w`

    def sample(self, rng, sizes=None):
        parts = []
        for index, size in enumerate(sizes or self.sizes):
            label, last = chr(ord("a") + index), index == len(self.sizes) - 1
            x = noise(rng, self.shape, size, self.columns) * (self.spread if last else 1)
            x[:, : self.signal] += index * self.gap / np.sqrt(self.signal)
            unit = np.arange(size) % max(self.units, 1)
            x += self.unit_sd * rng.normal(size=(self.units, self.columns))[unit] if self.units else 0
            names = [f"{label if self.nested else 'site'}{one}" for one in unit]
            parts.append((x, [label] * size, names))
        x, group, unit = (np.concatenate(part) for part in zip(*parts, strict=True))
        frame = pd.DataFrame(x, columns=[f"x{column + 1}" for column in range(self.columns)]).assign(group=group)
        if self.weighting:
            spread = np.repeat(self.weighting, sizes or self.sizes)
            frame["w"] = np.exp(spread * rng.normal(size=len(frame)) - spread**2 / 2)
        return frame.assign(unit=unit) if self.units else frame

    def strangers(self, rng, sizes):
        """New cases, each from a unit of its own."""
        return replace(self, units=max(sizes) if self.units else 0).sample(rng, sizes)
