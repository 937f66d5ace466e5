"""Sizes that both ends of a connection must agree on."""

MAX_MESSAGE_BYTES = 64 * 2**20
"""Of a request with the owner's token. It holds the most feature values that a study may have."""

MAX_LINK_MESSAGE_BYTES = 64 * 2**10
"""Of a request with one of a study's own tokens."""

MAX_PAGE_SIZE = 10_000
"""The most items or answers in one response."""
