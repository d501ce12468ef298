"""Tokens, vocabularies, n-grams, pruning and the document-term matrix."""
