"""A search engine in a folder: posting lists as arrays in SQLite, scored with NumPy."""
