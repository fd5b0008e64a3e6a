"""The far field: coarse meshes for all the ground outside the near window."""
