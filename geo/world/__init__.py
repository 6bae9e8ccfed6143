"""Installing the world, and finding its places by name."""
