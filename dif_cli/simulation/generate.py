"""`dif generate`: one simulated response file, with what it takes to analyze it."""

import csv
import gzip
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv
from pyarrow import parquet

from dif_cli.model.errors import DifError
from dif_cli.model.names import as_plain_text
from dif_cli.model.responses import Responses
from dif_cli.model.yaml_text import yaml_text
from dif_cli.simulation.item_bank import BankReader
from dif_cli.simulation.respond import respond
from dif_cli.simulation.world import World, build_world, sample_sizes
from dif_cli.specs.analysis import AnalysisSpec, SpecSource
from dif_cli.specs.study import Study, load_studies

_ENDINGS = (".csv", ".csv.gz", ".parquet")
_OUTSIDE = "outside_score"


def generate(
    source: SpecSource, settings: Mapping[str, object], path: Path
) -> tuple[dict[Path, bytes], list[Path]]:
    """The files to write, and those that were read. The data are the study's first replication."""
    ending = next((ending for ending in _ENDINGS if path.name.lower().endswith(ending)), None)
    if ending is None:
        raise DifError(f"-o {path}: unknown format.", f"End it in {', '.join(_ENDINGS)}.")
    study, reader = load_studies([source], settings)[0], BankReader()
    world = build_world(study.spec, reader.bank(study.spec, study.name), study.name)
    sizes = sample_sizes(study.spec, world, study.name)[0]
    names = [as_plain_text(item.name) for item in world.items]
    files = {path: _encode(_table(respond(world, sizes, [0]), names, sizes), ending)}
    files |= _companions(study, world, names, path, path.name[: -len(ending)])
    spec_file = [] if source is None or isinstance(source, Mapping) else [Path(source)]
    return files, [*spec_file, *(Path(file.origin.path) for file in reader.files.values())]


def _table(responses: Responses, names: Sequence[str], sizes: tuple[int, int]) -> Any:
    columns = [
        pa.array([f"sim{number}" for number in range(1, sum(sizes) + 1)]),
        pa.DictionaryArray.from_arrays(
            np.repeat(np.arange(2, dtype=np.int8), sizes), ["reference", "focal"]
        ),
        *([] if responses.external is None else [pa.array(responses.external[0].round(4))]),
    ]
    header = ["id", "group", _OUTSIDE][: len(columns)]
    for item, codes in zip(responses.items, responses.codes[0], strict=True):
        blank = codes >= len(item.answers)
        columns.append(
            pa.DictionaryArray.from_arrays(codes.view(np.int8) * ~blank, item.answers, blank)
        )
    return pa.table(columns, [*header, *names])


def _csv_rows(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def _encode(table: Any, ending: str) -> bytes:
    sink = pa.BufferOutputStream()
    if ending == ".parquet":
        parquet.write_table(table, sink)
        return bytes(sink.getvalue())
    # No cell needs quotes, but a name may.
    sink.write(_csv_rows([table.column_names]))
    arrow_csv.write_csv(
        table, sink, arrow_csv.WriteOptions(include_header=False, quoting_style="none")
    )
    return (
        gzip.compress(sink.getvalue(), 4, mtime=0)
        if ending == ".csv.gz"
        else bytes(sink.getvalue())
    )


def _companions(
    study: Study, world: World, names: Sequence[str], path: Path, stem: str
) -> dict[Path, bytes]:
    """A key and an analysis spec, unless the file needs neither."""
    keyed, blanks = world.guesses.any(), world.omitting or world.timing
    numbered = all(any(map(str.isdigit, name)) for name in names)
    usual = numbered and study.spec.analysis == AnalysisSpec() and not world.polytomous.any()
    if usual and not (keyed or blanks):
        return {}
    spec, files = {"data": path.name, "items": list(names), **study.dumped()["analysis"]}, {}
    if keyed:
        spec["key"] = f"{stem}_key.csv"
        answers = [item.answers[item.credits.index(1)] * item.keyed for item in world.items]
        rows = zip(names, answers, world.guesses, strict=True)
        files[path.with_name(spec["key"])] = _csv_rows([("item", "key", "options"), *rows])
    if blanks:
        spec |= {
            "blank": "no-response",
            "sections": [[names[at] for at in s] for s in world.sections],
        }
    if world.polytomous.any():
        spec["scores"] = "ordered"
    if spec["criterion"] == "external":
        spec["match_on"] = _OUTSIDE
    text = yaml_text([spec], f"Analyzes the simulated responses in {path.name}")
    return files | {path.with_name(f"{stem}_spec.yaml"): text.encode()}
