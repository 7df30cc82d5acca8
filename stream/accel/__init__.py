"""All private use of numba: compiling, caching and vector lanes."""
