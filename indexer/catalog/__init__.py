"""The only truth: photos, what people said about them, their features, and the work owed."""
