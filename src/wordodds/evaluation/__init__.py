"""Evaluations, sweeps and the data check."""
