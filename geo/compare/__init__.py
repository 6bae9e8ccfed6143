"""Any two photos side by side."""
