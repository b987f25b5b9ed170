"""Trains the link scorer on labelled items."""
