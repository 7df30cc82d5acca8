"""From input events to the rows that count, before any model sees them."""
