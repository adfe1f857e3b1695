from alembic import context

from referee.store.models import Base

context.configure(
    context.config.attributes["connection"], target_metadata=Base.metadata, render_as_batch=True
)
with context.begin_transaction():
    context.run_migrations()
