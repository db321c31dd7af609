"""Measuring tag quality by running the product's own classes on a collection."""
