"""TF-IDF, LSI and LDA."""
