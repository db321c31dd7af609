"""What the photos of one batch lend each other: spreading, and Chen et al., 3.3."""
