"""Self-hosted photo search that learns from your own tags."""
