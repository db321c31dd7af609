"""Photos, labels and features read for an evaluation. No library is opened or changed."""
