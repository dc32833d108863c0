"""Images through the same memory: teaching, walking and looking."""
