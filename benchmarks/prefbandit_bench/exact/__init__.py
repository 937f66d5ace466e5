"""Checks of the default fit against a naive statement of its model."""
