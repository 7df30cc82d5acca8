"""Chances of outcomes and scores in matches still to be played."""
