"""The chat side: an ACP v1 client, and what turns its traffic into a session's events."""
