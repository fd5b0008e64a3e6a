"""The sidebar tab and its operators. They hold no geometry."""
