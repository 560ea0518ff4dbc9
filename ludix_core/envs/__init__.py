"""Any game as an environment: the AEC one, the batch, and the batch with opponents in its seats."""
