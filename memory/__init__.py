"""The graph memory: its records, its working snapshot and its stores."""
