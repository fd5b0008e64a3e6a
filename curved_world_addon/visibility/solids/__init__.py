"""What meshes add to a PVS: solid props that occlude, and terrains of any shape."""
