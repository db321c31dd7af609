"""Normal forms, the built-in vocabulary, kinds of word, and the text match."""
