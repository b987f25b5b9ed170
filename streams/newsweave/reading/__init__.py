"""Turns files, feeds and raw records into clean items, in time order."""
