"""Takes the update log to those who follow it."""
