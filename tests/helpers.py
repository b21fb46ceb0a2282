"""Data and shortcuts that the tests share. All generated data are simulated."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from dif_cli.cli.app import app

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
SAMPLE = ROOT / "sample_data" / "responses.csv"
REAL = Path(os.environ.get("DIF_REAL_DATA", ROOT.parent / "shared" / "reference" / "real"))
DIF = [sys.executable, "-m", "dif_cli"]

needs_real_data = pytest.mark.skipif(
    not REAL.is_dir(), reason="the GPL-licensed real data are not here; set DIF_REAL_DATA"
)


def run(*arguments, stdin=None):
    """The command line, in this process. Any exception but an exit fails the test."""
    arguments = list(map(str, arguments))
    return CliRunner().invoke(app, arguments, stdin, {"COLUMNS": "80"}, catch_exceptions=False)


def run_process(*arguments, **options):
    return subprocess.run([*DIF, *map(str, arguments)], capture_output=True, text=True, **options)


def notes(result):
    return "\n".join(note.text for note in result.notes)


def rasch(reference=300, focal=300, items=12, gap=0.0, shifts=None, seed=1):
    """Right/wrong responses. `shifts` makes items, by position, harder for the focal group."""
    rng = np.random.default_rng(seed)
    is_focal = np.arange(reference + focal) >= reference
    logit = (rng.normal(size=len(is_focal)) - gap * is_focal)[:, None] - np.linspace(-1, 1, items)
    for item, shift in (shifts or {}).items():
        logit[is_focal, item] -= shift
    right = rng.random(logit.shape) < 1 / (1 + np.exp(-logit))
    frame = pd.DataFrame(right.astype(int), columns=[f"q{n}" for n in range(1, items + 1)])
    frame.insert(0, "group", np.where(is_focal, "focal", "reference"))
    return frame


def lettered(frame, key, seed=2):
    """The same responses as options A to D."""
    rng, frame = np.random.default_rng(seed), frame.copy()
    for name, answer in zip([c for c in frame if c.startswith("q")], key, strict=True):
        wrong = rng.choice([option for option in "ABCD" if option != answer], len(frame))
        frame[name] = np.where(frame[name] == 1, answer, wrong)
    return frame


def tables(*strata):
    """Counts of one item from (reference right, wrong, focal right, wrong) for each stratum."""
    return np.array([[[b, a], [d, c]] for a, b, c, d in strata], float)[None]


def same_results(first, second, ignore=("source",)):
    pd.testing.assert_frame_equal(
        first.items.drop(columns=list(ignore)), second.items.drop(columns=list(ignore))
    )
