"""The stages of a build. The sidebar reads this list too, so it imports nothing."""

#: What `--only` can name, each with its label and its tooltip. The first always runs.
STAGES = {
    "chunks": ("Chunks", "Build the terrain, its colliders and the props"),
    "lightmaps": ("Lightmaps", "Bake light with Cycles. When off, a bake that still fits is kept"),
    "surface": ("Surface", "Bake colour and normal maps. When off, a bake that still fits is kept"),
    "fog": ("Fog", "Bake the fog of war's masks. When off, a bake that still fits is kept"),
    "pvs": ("Visibility", "Bake what can be seen. When off, a bake that still fits is kept"),
}
