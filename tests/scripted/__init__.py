"""A scripted stand-in for Claude Code and its connector: a TUI and an ACP side over one conversation store.

It answers `echo: <text>`. A prompt that starts with `@` selects a behaviour from `behaviours/`; `@help` lists
them. `rig.py` has the faults that a test can inject and the journal that it can read.
"""
