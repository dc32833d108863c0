"""What the agent needs for scenes that have one axis, time."""
