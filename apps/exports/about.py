"""What every export says about itself: who is in it, and how they were analysed."""

import json
from collections.abc import Iterator

from django.utils import timezone

from apps.exports.selection import ExportFile, Selection
from apps.results.methods import methods_text, recipes


def json_bytes(value: object) -> bytes:
    return (json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n").encode()


def coverage(selection: Selection) -> str:
    """How many sessions there are, and how many of them are flagged."""
    entries = selection.entries
    return (
        f"Sessions: {len(entries)}, of which {sum(entry.simulated for entry in entries)} simulated "
        f"and {sum(entry.ground is not None for entry in entries)} flagged as excluded. "
        f"Without results: {sum(entry.result is None for entry in entries)}."
    )


def about_files(
    selection: Selection, readme: str, guide: str, folder: str = ""
) -> Iterator[ExportFile]:
    """The file `readme` with `guide` in it, and in `folder` the methods and the full settings."""
    text = (
        f"{selection.study.name}\nExported on {timezone.now():%Y-%m-%d at %H:%M} UTC.\n\n"
        f"{coverage(selection)}\n"
        "Excluded sessions are flagged, not dropped. The study's pages show the others.\n"
        f"{folder}methods.txt describes those, and {folder}analyses.json holds every setting.\n\n"
        f"{guide}"
    )
    yield readme, [text.encode()]
    methods = methods_text(selection.sample) or "No participant counts in the results."
    yield f"{folder}methods.txt", [f"{methods}\n".encode()]
    used = recipes(entry.result for entry in selection.entries if entry.result)
    analyses = {recipe.id: recipe.provenance.model_dump(mode="json") for recipe in used}
    yield f"{folder}analyses.json", [json_bytes(analyses)]
