"""Signs that data would give a wrong answer, which stop a run unless the spec has an `allow` for them."""
