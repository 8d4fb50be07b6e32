"""Jobs: the commands that an agent runs on the chat side."""
