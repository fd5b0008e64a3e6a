"""All that touches Blender: the scene, its node groups and the sidebar."""
