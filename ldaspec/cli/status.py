"""How a command ends."""

from enum import IntEnum


class Status(IntEnum):
    """An exit status. A run of many specs exits with the highest of theirs."""

    DONE = 0
    DIFFERENT = 1  # an `expect` failed, or `diff` or `fmt --check` found a difference
    BAD_INPUT = 2
    OUR_FAULT = 3
