"""Keeps what readers see of events and stories current, and says what changed."""
