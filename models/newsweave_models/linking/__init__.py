"""What a group of items looks like, and how likely two groups are to belong together."""
