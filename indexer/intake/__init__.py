"""How photos get into the catalog."""
