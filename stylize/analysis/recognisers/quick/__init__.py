"""The recogniser `quick`: a small bundled network, in NumPy."""
