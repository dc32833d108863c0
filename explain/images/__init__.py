"""Tables, narratives and pictures of images."""
