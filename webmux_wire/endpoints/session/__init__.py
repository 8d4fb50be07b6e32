"""The `session/*` endpoints."""
