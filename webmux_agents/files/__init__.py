"""Read-only views of the files that sessions work on."""
