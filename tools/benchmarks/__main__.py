"""Measure webmux beside its peers. Exits with 1 if a target is missed."""

import argparse
import importlib
import sys

from tools.benchmarks.report import Report

GROUPS = ("terminal", "wire", "chat", "bulk", "switch", "browser")
# These take twenty minutes or more, and run only when named.
LONG_GROUPS = ("load",)


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="group", help=", ".join(GROUPS + LONG_GROUPS))
    groups = parser.parse_args().groups or GROUPS
    if unknown := set(groups) - {*GROUPS, *LONG_GROUPS}:
        parser.error(f"there is no group {unknown.pop()}")
    report = Report()
    for group in groups:
        report.heading(group)
        importlib.import_module(f"tools.benchmarks.{group}").run(report)
    print(f"\nMissed: {'; '.join(report.missed)}" if report.missed else "\nEvery target holds.")
    return 1 if report.missed else 0


sys.exit(main())
