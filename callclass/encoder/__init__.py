"""Finding and running a pretrained sentence encoder."""
