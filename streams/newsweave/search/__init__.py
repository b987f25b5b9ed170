"""Finds items, events and stories by their words or their meaning."""
