"""Backups, and the removal of old news."""
