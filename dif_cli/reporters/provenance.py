"""The software that produced a report."""

import sys
from importlib.metadata import version

from dif_cli.model.version import VERSION


def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "pandas", "pyarrow")}
    return {"dif": VERSION, "python": sys.version.split()[0], **libraries}
