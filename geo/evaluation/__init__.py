"""Measures the product on photo sets whose right answers are known."""
