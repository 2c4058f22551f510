"""A published work that a report's Methods can cite."""

from typing import NamedTuple


class Work(NamedTuple):
    """An article. `journal` has the volume in it."""

    cited_as: str
    authors: str
    year: int
    title: str
    journal: str
    pages: str

    @property
    def citation(self) -> str:
        return f"({self.cited_as}, {self.year})"
