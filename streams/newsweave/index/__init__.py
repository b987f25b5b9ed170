"""The neighbour index. It is a hint, and can always be rebuilt from the store."""
