"""A Git repository to test against."""

import os
import subprocess


class Repository:
    def __init__(self, path):
        self.path = path
        self.git("init", "--initial-branch=main")

    def git(self, *arguments, check=True):
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", "-C", self.path, *identity, *arguments]
        return subprocess.run(command, env=env, check=check, capture_output=True, text=True).stdout

    def write(self, files):
        for name, content in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--message", "Change")
