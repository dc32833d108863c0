"""`saccade serve`: the process that owns a memory and keeps learning, and the way through it."""
