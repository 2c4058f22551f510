"""What a spec says about itself: `title`, `author`, `note`, `include` and `seed`."""

from ldaspec.immutable import immutable
from ldaspec.language.statements.outputs import SECTIONS
from ldaspec.language.statements.statement import statement_of, statement_with
from ldaspec.syntax import kinds
from ldaspec.syntax.settings import Setting, argument, option

TITLE = statement_with(
    kinds.TEXT,
    "title",
    "The report's title.",
    'title "Egyptian skulls"',
    default="the spec's file name",
    beside_use=True,
)
AUTHOR = statement_with(
    kinds.TEXT, "author", "Who is named under the title.", 'author "Osteology unit"', beside_use=True
)


@immutable
class Note(Setting):
    """One `note` statement: the author's own paragraph."""

    text: str = argument(kinds.TEXT)
    section: str = option(kinds.choice(*SECTIONS), "Where it stands.", "summary")


NOTE = statement_of(
    Note,
    "note",
    "A paragraph of your own in the report.",
    'note "Two skulls were measured twice.", section = data',
    repeats="additive",
    beside_use=True,
)
INCLUDE = statement_with(
    kinds.FILE, "include", "Takes in the statements of another spec.", 'include "base.lda"', repeats="several"
)
SEED = statement_with(
    kinds.whole(0, 2**32 - 1), "seed", "The only source of randomness.", "seed 7", absent=1, beside_use=True
)
