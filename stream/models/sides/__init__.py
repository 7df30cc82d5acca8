"""What all models of matches between sides of players share."""
