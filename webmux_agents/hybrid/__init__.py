"""What runs for a session, and the switch between an agent's TUI and its chat side."""
