"""The top-level forecast of a pool: its models' chances, pooled by weights that it learns."""
