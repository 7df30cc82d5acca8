"""From bytes and frames to grids of cells."""
