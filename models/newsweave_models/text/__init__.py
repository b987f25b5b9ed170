"""From text to words, and what is known about each word."""
