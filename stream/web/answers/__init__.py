"""What the routes' replies are made from."""
