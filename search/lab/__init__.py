"""The other detectors, matchers and retrieval methods. Only Compare and `visearch evaluate` use them."""
