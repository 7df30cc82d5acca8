"""Users' files and frames, read as matches."""
