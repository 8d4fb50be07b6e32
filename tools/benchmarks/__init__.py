"""One module for each group of targets. `tools/bench` calls its `run(report)`."""
