"""A reader for each format. Each presents its input as a `Table`."""
