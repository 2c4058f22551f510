"""Which parts a report is to have, beyond what its template would choose."""

from ldaspec.immutable import immutable


@immutable
class Choice:
    """The names under the spec's `except` and `also`, and those that the template wants `always`, or `everything`."""

    dropped: frozenset[str] = frozenset()
    added: frozenset[str] = frozenset()
    always: frozenset[str] = frozenset()
    everything: bool = False
    sections: frozenset[str] = frozenset()  # the spec's own list, if it has one

    def asks_for(self, name: str) -> bool:
        """Whether the part is wanted in full, even if it tells the reader nothing new."""
        return self.everything or name in self.added or name in self.always

    def leaves_out(self, section: str) -> bool:
        """Whether the spec's own list lacks the section. A report of Methods alone speaks for them all."""
        return bool(self.sections - {"methods"}) and section not in self.sections
