"""Alembic's entry. recdom opens the connection and owns the transaction; nobody runs `alembic` by hand."""

from alembic import context

from recdom_db.store.database import VERSION_TABLE
from recdom_db.store.schema import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    version_table=VERSION_TABLE,
    render_as_batch=True,
    transactional_ddl=True,
)
with context.begin_transaction():
    context.run_migrations()
