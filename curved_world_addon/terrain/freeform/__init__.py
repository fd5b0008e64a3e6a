"""Any mesh as terrain: cut on the chunk grid, bent and simplified within a tolerance."""
