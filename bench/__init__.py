"""Measures the driver against its peers. docs/benchmark.md describes the method."""
