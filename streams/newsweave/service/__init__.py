"""Runs the parts of the live service together."""
