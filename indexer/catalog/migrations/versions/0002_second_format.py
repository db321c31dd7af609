"""The second format."""

from indexer.catalog.migrations.second_format import (
    ids,
    learning,
    library,
    people,
    site,
    tagging,
    work,
)

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for step in (work, ids, library, people, tagging, learning, site):
        step.upgrade()
