"""Small pieces of English that messages and reports share."""

from collections.abc import Iterable
from difflib import get_close_matches

# Matching takes time as the square of a word's length.
_LONGEST_GUESSED = 120


def listed(items: Iterable[str], conjunction: str = "and", most: int | None = None) -> str:
    """`a, b and c`; past `most` items, `a, b and 3 more`."""
    words = list(items)
    if most is not None and len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    if len(words) <= 1:
        return "".join(words)
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}"


def quoted(names: Iterable[str], conjunction: str = "and", most: int | None = None) -> str:
    """Like `listed`, with each name in backticks."""
    return listed((f"`{name}`" for name in names), conjunction, most)


def counted(count: float, noun: str, plural: str | None = None) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def closest(word: str, candidates: Iterable[str]) -> str | None:
    """The candidate that `word` is most likely a misspelling of."""
    by_folded = {candidate.casefold(): candidate for candidate in candidates}
    matches = get_close_matches(word.casefold(), by_folded, n=1, cutoff=0.6)
    return by_folded[matches[0]] if matches else None


def did_you_mean(word: str, candidates: Iterable[str]) -> str:
    match = closest(word[:_LONGEST_GUESSED], candidates)
    return f"did you mean `{match}`?" if match else ""


def verb(number: float, singular: str, plural: str) -> str:
    return singular if number == 1 else plural


def spelled(number: int) -> str:
    """Small counts are words in running text."""
    words = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
    return words[number] if number < len(words) else f"{number:,}"


def some(number: int, noun: str, plural: str | None = None) -> str:
    """`one group`, `five groups`, `40 groups`."""
    return f"{spelled(number)} {verb(number, noun, plural or noun + 's')}"


def named_cases(ids: Iterable[object], noun: str) -> str:
    """`rows 3 and 7` for numbers, which alone would read as counts; other ids as they are."""
    names = list(map(str, ids))
    if names and all(name.isdigit() for name in names):
        return f"{noun}{'s' * (len(names) > 1)} {listed(names)}"
    return quoted(names)


def past_of(present: str) -> str:
    """`is` gives `was`, and `differs` or `differ` gives `differed`. An irregular verb has to be listed here."""
    stem = present.removesuffix("s")
    irregular = {"is": "was", "are": "were", "has": "had", "have": "had", "do": "did", "cannot": "could not"}
    irregular |= {
        "reaches": "reached",
        "come": "came",
        "find": "found",
        "fit": "fitted",
        "keep": "kept",
        "lie": "lay",
        "run": "ran",
    }
    return irregular.get(present) or irregular.get(stem) or f"{stem.removesuffix('e')}ed"
