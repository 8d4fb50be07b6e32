"""The paths that both the server and the command line name."""

MUX_PATH = "/api/remote.mux"
# Served on the Unix socket alone.
ACCESS_PATH = "/api/server.access"
