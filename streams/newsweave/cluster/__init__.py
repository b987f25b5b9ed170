"""Runs the stages as workers on Kafka, and the commands that publish and subscribe."""
