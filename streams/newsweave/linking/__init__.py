"""Places items in events and events in stories."""
