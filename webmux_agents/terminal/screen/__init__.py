"""What a terminal shows, kept on the server so that a viewer can attach at any time.

The model follows xterm.js, the browser's terminal, also where that departs from other terminals:
output that comes after a snapshot must do the same to both.
"""

from .flow import is_flow
from .lazy import LazyScreen
from .screen import Screen

__all__ = ["LazyScreen", "Screen", "is_flow"]
