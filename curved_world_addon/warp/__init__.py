"""The warp: kernels written once, their stack, and the back ends that evaluate or print it."""
