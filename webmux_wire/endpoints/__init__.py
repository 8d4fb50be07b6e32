"""One module or package for each namespace of the API."""

import importlib
import pkgutil


def declare_all() -> None:
    for module in pkgutil.walk_packages(__path__, f"{__name__}."):
        importlib.import_module(module.name)
