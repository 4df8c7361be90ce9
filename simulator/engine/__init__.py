"""The Numba kernels. Their memory layout is private."""
