"""From what sources report to the matches that count. Files and logs both use it."""
