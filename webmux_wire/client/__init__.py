"""The command line as a client of the wire, over the Unix socket."""
