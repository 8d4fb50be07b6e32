"""What runs: sessions, their terminals and their agents."""

__version__ = "0.1.0"
