"""Light and surface tiles: all that is not Cycles, which blender/baking drives."""
