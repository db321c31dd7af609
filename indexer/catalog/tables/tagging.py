"""What people said about photos."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
)

from indexer.catalog.tables.columns import Id, metadata, photo_column

# What people said in Tagrank, or changed in one file of several. It overrides the sources.
corrections = Table(
    "corrections",
    metadata,
    photo_column(),
    Column("key", Text, primary_key=True),
    Column("name", Text, nullable=False),
    # This and the next are explained in `Verdict`.
    Column("verdict", Text, nullable=False),
    Column("parents", Text, nullable=False, server_default=""),
    # When it was said, to be compared with the time of a file's change.
    Column("made", Double, nullable=False, server_default="0"),
)

# Sources and corrections combined. This is the first paper's inverted file.
statements = Table(
    "statements",
    metadata,
    photo_column(),
    Column("key", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("present", Boolean, nullable=False),
    Column("version", BigInteger, nullable=False),
    Index(None, "owner", "key", "version"),
)

# Each owner's tags, as that owner spells them.
words = Table(
    "words",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("key", Text, primary_key=True, index=True),
    Column("unaccented", Text, nullable=False, index=True),
    Column("name", Text, nullable=False),
    Column("uses", Integer, nullable=False),
)

# The tags that may be suggested to everyone.
shared_words = Table(
    "shared_words",
    metadata,
    Column("key", Text, primary_key=True),
    Column("unaccented", Text, nullable=False, index=True),
    Column("name", Text, nullable=False),
)

# The keyword list that each owner imported.
listed_words = Table(
    "listed_words",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("name", Text, nullable=False),
    # Those of its first place in the list, between tabs.
    Column("parents", Text, nullable=False),
)

listed_synonyms = Table(
    "listed_synonyms",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("unaccented", Text, primary_key=True, index=True),
    # The keyword's.
    Column("key", Text, primary_key=True),
)

# What each owner wants guessed, and under which name.
word_choices = Table(
    "word_choices",
    metadata,
    Column("owner", Text, primary_key=True),
    # "never": the word is not guessed. "called": the built-in word goes by `name`. "only", which
    # has no word: nothing is guessed but what the list has.
    Column("kind", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("unaccented", Text, nullable=False, index=True),
    # It comes from a synonym in the list, and goes with the list.
    Column("listed", Boolean, nullable=False),
)

# What a person asked for, on any number of photos.
edits = Table(
    "edits",
    metadata,
    Column("id", Id, primary_key=True),
    Column("editor", Text),
    Column("made", Double, nullable=False, index=True),
    Column("action", JSON),
    Column("undone_by", Id),
    sqlite_autoincrement=True,
)

# The photos that each edit has yet to reach. Foreign keys would make a long one slow to record.
backlog = Table(
    "backlog",
    metadata,
    Column("edit_id", Id, primary_key=True),
    Column("photo_id", Id, primary_key=True, index=True),
)

# What each edit did to each photo, for undo: [key, verdict before, verdict after] for each tag.
replacements = Table(
    "replacements",
    metadata,
    Column("edit_id", ForeignKey("edits.id", ondelete="CASCADE"), primary_key=True),
    Column("photo_id", ForeignKey("photos.id", ondelete="CASCADE"), primary_key=True, index=True),
    Column("verdicts", JSON, nullable=False),
)
