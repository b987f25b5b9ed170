"""Headlines and summaries made of the items' own sentences."""
