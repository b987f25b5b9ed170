"""What Newsweave learns or loads: encoders, the link scorer and summarisers."""
