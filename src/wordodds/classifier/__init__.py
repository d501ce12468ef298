"""The classifier, its automatic choice, its explanations and its file."""
