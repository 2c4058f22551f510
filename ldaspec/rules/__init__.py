"""Fitted rules: how each kind scores a case, and the decision that follows."""
