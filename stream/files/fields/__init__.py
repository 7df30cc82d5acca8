"""From the columns of a layout to the fields of each match."""
