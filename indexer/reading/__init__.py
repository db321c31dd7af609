"""Finding photos, and reading their pixels, keywords and dates. Knows nothing of the catalog."""
