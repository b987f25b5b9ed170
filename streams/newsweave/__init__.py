"""Newsweave: events, stories and cited timelines from a stream of news."""
