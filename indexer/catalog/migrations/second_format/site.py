"""A site's own items."""


def upgrade() -> None:
    pass
