"""Terrain from the scene: any meshes, heightmap previews, holes and splat layers."""
