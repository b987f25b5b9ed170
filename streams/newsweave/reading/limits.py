"""The sizes past which input is refused. docs/input.md states each of them."""

from newsweave.errors import RecordError

# The longest real article seen has 700,000 characters, and JSON may spend six on each.
MAX_RECORD_CHARS = 5_000_000
# A retweet of a quote with a video nests about ten deep.
MAX_DEPTH = 100
MAX_ID_CHARS = 512
# With the longest desk, of 800 bytes, this fits in a PostgreSQL index entry of 2,704.
MAX_ID_BYTES = 3 * MAX_ID_CHARS
# A feed is parsed whole, in several times its size of memory.
MAX_FEED_BYTES = 20_000_000
# News compresses 3 to 20 times. The tamest bomb, zeros under `gzip -1`, expands about 230 times.
MAX_EXPANSION = 200
# Output below this size is harmless, however well it compressed.
HARMLESS_BYTES = 64_000_000
# Enough of an oversized record to recognise it by.
EXCERPT_CHARS = 1_000

TOO_LARGE = f"the record is longer than the limit of {MAX_RECORD_CHARS:,} characters"
TOO_DEEP = f"the record is nested deeper than the limit of {MAX_DEPTH} levels"


def check_size(characters: int) -> None:
    if characters > MAX_RECORD_CHARS:
        raise RecordError(TOO_LARGE)
