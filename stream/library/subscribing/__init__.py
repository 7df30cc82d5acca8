"""Following a pool's ratings."""
