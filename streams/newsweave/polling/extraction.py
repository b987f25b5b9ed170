"""Finds the article in a page. A parser process imports this, so it needs little else."""

from newsweave.reading.text import plain_text


def article_text(page: bytes) -> str:
    import trafilatura

    return plain_text(trafilatura.extract(page, include_comments=False) or "")
