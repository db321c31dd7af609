"""What people said."""

import time
from collections import defaultdict

import sqlalchemy as sa
from alembic import op

from indexer.catalog.migrations.second_format.ids import ID
from tagger.words.normal_forms import normal_form


def upgrade() -> None:
    _keep_edits_by_photo()
    _date_corrections()
    _keep_parents_of_withdrawn_keywords()
    _keep_own_words()


def _keep_edits_by_photo() -> None:
    op.add_column("edits", sa.Column("action", sa.JSON()))
    op.add_column("edits", sa.Column("undone_by", ID))
    op.create_table(
        "backlog",
        sa.Column("edit_id", ID, nullable=False),
        sa.Column("photo_id", ID, nullable=False),
        sa.PrimaryKeyConstraint("edit_id", "photo_id", name="backlog_key"),
    )
    op.create_index("backlog_by_photo_id", "backlog", ["photo_id"])
    replacements = op.create_table(
        "replacements",
        sa.Column("edit_id", ID, nullable=False),
        sa.Column("photo_id", ID, nullable=False),
        sa.Column("verdicts", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("edit_id", "photo_id", name="replacements_key"),
        sa.ForeignKeyConstraint(
            ["edit_id"], ["edits.id"], "replacements_to_edits", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["photo_id"], ["photos.id"], "replacements_to_photos", ondelete="CASCADE"
        ),
    )
    op.create_index("replacements_by_photo_id", "replacements", ["photo_id"])

    connection = op.get_bind()
    edits = sa.table(
        "edits", sa.column("id"), sa.column("replaced", sa.JSON), sa.column("action", sa.JSON)
    )
    photos = set(connection.scalars(sa.text("SELECT id FROM photos")))
    for id, replaced in connection.execute(sa.select(edits.c.id, edits.c.replaced)).all():
        by_photo = defaultdict(list)
        for photo, *change in replaced:
            by_photo[photo].append(change)
        kept = sorted(by_photo.keys() & photos)
        rows = [{"edit_id": id, "photo_id": photo, "verdicts": by_photo[photo]} for photo in kept]
        op.bulk_insert(replacements, rows)
        action = {"kind": "tag", "keys": sorted({key for _, key, _, _ in replaced})}
        connection.execute(edits.update().where(edits.c.id == id).values(action=action))
    op.drop_column("edits", "replaced")


def _date_corrections() -> None:
    """They have prevailed over the files until now, so they are newer than any file."""
    op.add_column("corrections", sa.Column("made", sa.Double(), nullable=False, server_default="0"))
    op.get_bind().execute(sa.text("UPDATE corrections SET made = :now"), {"now": time.time()})


def _keep_parents_of_withdrawn_keywords() -> None:
    """All counted for a renamed keyword, and for a rejected one those that its file repeated.

    Which name a keyword got is not known, so they stand alone.
    """
    op.add_column("corrections", sa.Column("parents", sa.Text(), nullable=False, server_default=""))
    connection = op.get_bind()
    withdrawn = sa.text("""
        SELECT photo_id, key, verdict, keywords FROM corrections JOIN sources USING (photo_id)
        WHERE verdict IN ('dropped', 'removed')
    """).columns(keywords=sa.JSON)
    keep = sa.text("""
        INSERT INTO corrections (photo_id, key, name, verdict, parents, made)
        VALUES (:photo, :key, :name, 'added', :parents, :now) ON CONFLICT DO NOTHING
    """)
    rows = connection.execute(withdrawn).all()
    verdicts = {(photo, key): verdict for photo, key, verdict, _ in rows}
    for photo, key, verdict, keywords in rows:
        listed = {normal_form(name) for name, *_ in keywords}
        # These stay by themselves. A name without a place may only echo a parent, and would not.
        standing = [k for k in keywords if k[1:] and (photo, normal_form(k[0])) not in verdicts]
        safe = {normal_form(name) for each in standing for name in each}
        for above in [parents for name, *parents in keywords if normal_form(name) == key]:
            parents = [
                each for each in above if verdicts.get((photo, normal_form(each))) != "dropped"
            ]
            for depth, name in enumerate(parents):
                parent = normal_form(name)
                if parent not in safe and (verdict == "dropped" or parent in listed):
                    place = {"name": name, "parents": "\t".join(parents[:depth]) + "\n"}
                    row = {"photo": photo, "key": parent, "now": time.time(), **place}
                    connection.execute(keep, row)


def _keep_own_words() -> None:
    def texts(*names: str) -> list[sa.Column[str]]:
        return [sa.Column(name, sa.Text(), nullable=False) for name in names]

    op.create_table(
        "listed_words",
        *texts("owner", "key", "name", "parents"),
        sa.PrimaryKeyConstraint("owner", "key", name="listed_words_key"),
    )
    op.create_table(
        "listed_synonyms",
        *texts("owner", "unaccented", "key"),
        sa.PrimaryKeyConstraint("owner", "unaccented", "key", name="listed_synonyms_key"),
    )
    op.create_table(
        "word_choices",
        *texts("owner", "kind", "key", "name", "unaccented"),
        sa.Column("listed", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "kind", "key", name="word_choices_key"),
    )
    for table in ("listed_synonyms", "word_choices"):
        op.create_index(f"{table}_by_unaccented", table, ["unaccented"])
