"""A suspicion about the data, and how it is settled."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from ldaspec.errors import Diagnostic, LdaspecError
from ldaspec.immutable import immutable
from ldaspec.results.notices import Notice


@immutable
class Suspicion:
    """Something odd: the `mistake` that it is, and the `notice` if the run goes on. A slight one has only a notice."""

    notice: Notice
    mistake: Diagnostic | None


def settled(suspicions: Iterable[Suspicion], allowed: Collection[str]) -> list[Notice]:
    """The notices, if all are slight or `allowed`. Each mistake gets `allow` as its last way to go on."""
    notices, mistakes = [], []
    for one in suspicions:
        notices.append(one.notice)
        if one.mistake and one.notice.code not in allowed:
            mistakes.append(replace(one.mistake, help=f"{one.mistake.help}, write `allow {one.notice.code}`"))
    if mistakes:
        raise LdaspecError(*mistakes)
    return notices
