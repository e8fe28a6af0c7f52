"""Unix filters that sort short caller utterances into call reasons."""

__version__ = "0.1.0"
