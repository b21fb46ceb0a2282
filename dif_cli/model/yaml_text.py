"""Plain data as the text of a spec file."""

from collections.abc import Sequence
from typing import Any

import yaml


def yaml_text(specs: Sequence[dict[str, Any]], comment: str = "") -> str:
    """One YAML document for each spec, with keys in their given order."""
    # Lists of plain values go on one line; a spec's own keys never do.
    nested = all(any(isinstance(value, list | dict) for value in s.values()) for s in specs)
    style = None if nested else False
    text = yaml.safe_dump_all(specs, sort_keys=False, allow_unicode=True, default_flow_style=style)
    return f"# {comment}\n{text}" if comment else text
