"""Groups photos by place, then by view, then into landmarks."""
