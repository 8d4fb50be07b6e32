"""Programs on pseudo-terminals, and those who watch them."""
