"""Classic retrieval by float descriptors, built in memory so that it can be measured. `methods` lists them all."""
