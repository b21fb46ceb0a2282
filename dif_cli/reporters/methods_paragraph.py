"""An analysis's methods, ready for a technical report."""

from collections.abc import Sequence

from dif_cli.model.names import counted, listing
from dif_cli.model.report import Note, Row
from dif_cli.model.version import VERSION

_REMOVED = {"C": "class C items", "B": "class B and C items", "significant": "significant items"}
_RIGHT_WRONG = (
    "Right/wrong items were tested by the Mantel-Haenszel procedure (Holland & Thayer, 1988), with "
    "a continuity correction and the standard error of Robins, Breslow and Greenland (1986), and "
    "described by standardization (Dorans & Kulick, 1986)."
)
_POLYTOMOUS = (
    "Polytomous items were tested by Mantel's (1963) test, and sized by the standardized mean "
    "difference (SMD) over the item's pooled standard deviation."
)


def methods_paragraph(spec: Row, notes: Sequence[Note]) -> str:
    matching, *classes = (note.text for note in notes if note.kind == "rule")
    sentences = [
        f"Differential item functioning was examined with dif {VERSION}.",
        *(_POLYTOMOUS if rule.startswith("AA") else _RIGHT_WRONG for rule in classes),
        f"Examinees were {matching}.",
        _purification(spec),
        f"Items were classed by the ETS rules: {'. '.join(classes)}.",
        "A minus sign is against the focal group.",
    ]
    if "methods" in spec:
        sentences.append(f"Further methods: {listing(spec['methods'], 20)}.")
    return " ".join(sentences)


def _purification(spec: Row) -> str:
    rule = spec["purification"]
    if not rule["passes"] or "anchor" in spec or spec["criterion"] == "external":
        return "The matching score was not purified."
    after = "was analyzed again with itself added back" if rule["add_back"] else "kept its result"
    return (
        f"For each comparison, {_REMOVED[rule['remove']]} were removed from the matching score "
        f"in up to {counted(rule['passes'], 'pass')}; a removed item {after}."
    )
