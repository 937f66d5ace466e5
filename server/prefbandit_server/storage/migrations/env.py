"""Alembic's entry point. `storage.migrate` gives it a connection inside a transaction."""

from alembic import context

from prefbandit_server.storage.schema import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
