"""Run by Alembic, inside the transaction that `schema` hands over."""

from typing import Any, Literal

from alembic import context

from steadycell_server.database import CleanText
from steadycell_server.schema import METADATA


def _render(kind: str, item: Any, _: object) -> str | Literal[False]:
    return "sa.Text()" if kind == "type" and isinstance(item, CleanText) else False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=METADATA,
    render_item=_render,
)
with context.begin_transaction():
    context.run_migrations()
