"""Taking tags out again: XMP sidecars and spreadsheets."""
