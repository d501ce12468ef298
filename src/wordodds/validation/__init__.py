"""Splits, held-out scores, metrics and calibration."""
