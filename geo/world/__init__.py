"""Installing the world, finding its places by name, and checking a guess."""
