"""The collection's landmarks: finding them, naming them, showing them, and building them in 3D."""
