"""A study: its arguments, its log, the rules that end it, and its result."""
