"""Scripts that set up, check, build and measure webmux."""
