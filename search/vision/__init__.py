"""The kernels behind a query: arrays in, arrays out, with no Django."""
