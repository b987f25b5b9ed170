"""The web pages: rendered on the server, and kept live by a little JavaScript."""
