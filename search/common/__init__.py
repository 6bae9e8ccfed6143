"""What every other part uses. Nothing here knows of photos."""
