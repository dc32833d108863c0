"""`--jobs` and `--scheduler`: workers walk a snapshot, and one writer merges their lessons."""
