"""A site's own items."""
