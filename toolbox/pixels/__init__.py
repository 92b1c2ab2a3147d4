"""Everything that touches pixels on the way to statistics. Only the kernels exist per backend."""
