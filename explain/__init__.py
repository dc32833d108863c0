"""Tables, summaries and narratives, all rendered from the walk that gave the result."""
