"""The one source of truth: SQLAlchemy Core over SQLite."""
