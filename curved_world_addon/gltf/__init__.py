"""Turns an export into .glb files, for engines that have no runtime. See docs/gltf.md."""
