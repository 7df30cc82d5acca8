"""Who played: teams, sides of players and free-for-alls."""
