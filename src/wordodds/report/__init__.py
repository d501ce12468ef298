"""Plots, the HTML report and terminal tables."""
