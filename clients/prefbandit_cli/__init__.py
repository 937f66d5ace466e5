"""The `prefbandit` command."""
