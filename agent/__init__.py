"""The agent: it looks, tests hypotheses, is surprised and learns. It knows nothing of hearts."""
