"""The steps from format 0001 to 0002, by topic. They never change once released.

Columns are changed in place, never in Alembic's batch mode. That drops the old table on SQLite,
which would delete every row that refers to it.
"""
