"""Names that two sources give one team, found from the matches that coincide."""
