"""What is particular to pictures: their retina, their figures and poses, and their teaching."""
