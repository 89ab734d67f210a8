"""The links that bring participants in."""

import io
import json
import re
from collections.abc import Collection, Iterable, Sequence
from ipaddress import ip_address
from itertools import count, islice
from typing import IO, Literal
from urllib.parse import urlsplit

from django.db import transaction

from apps.studies.admission import MAX_ID_LENGTH, SONA_PARAMETER
from apps.studies.models import PersonalLink, Study
from worker.errors import InputError
from worker.formats.reading import read_table

MAX_LINKS = 50_000
MAX_LIST_BYTES = 10_000_000
ID_HEADING = re.compile(r"((participant|subject|student|prolific)s?_?)?(p?ids?|code)?")
ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d\d")
# Placeholders that the recruiter fills in, so they must not be percent-encoded.
RECRUITER_QUERIES = {
    "prolific": "?PROLIFIC_PID={{%PROLIFIC_PID%}}"
    "&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}",
    "sona": f"?{SONA_PARAMETER}=%SURVEY_CODE%",
}


def reach(url: str) -> Literal["anywhere", "this_computer", "nowhere"]:
    """Where a browser gives this link the camera: that takes HTTPS, or the computer's own name."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    try:
        local = ip_address(host).is_loopback
    except ValueError:
        local = host == "localhost" or host.endswith(".localhost")
    if local:
        return "this_computer"
    return "anywhere" if parts.scheme == "https" else "nowhere"


def read_ids(stream: IO[bytes], name: str) -> list[str]:
    """The ids of a table with an id column, or of a bare list. They stay text: 007 is not 7."""
    content = stream.read(MAX_LIST_BYTES + 1)
    if len(content) > MAX_LIST_BYTES:
        raise InputError(f"{name} is over {MAX_LIST_BYTES // 10**6} MB. Keep only the id column.")
    chosen: list[str] = []

    def choose(keys: Sequence[str]) -> Collection[str] | None:
        chosen[:] = [key for key in keys if key and ID_HEADING.fullmatch(key)]
        # A title such as "Participants" can stand above the real header.
        return chosen if chosen and chosen != ["participants"] else None

    expected = "a column called id. Put id above the first one"
    table = read_table(io.BytesIO(_with_header(content)), name, choose, expected)
    if len(chosen) > 1:
        raise InputError(f"{name} has the columns {' and '.join(chosen)}. Keep only one of them.")
    cells = table.text(chosen[0]).drop_nulls()
    # A rule or a total under the list is nobody.
    ids = [cell for cell in cells if re.search(r"\w", cell) and cell.casefold() != "total"]
    if not ids:
        raise InputError(f"{name} has no ids under its header.")
    if rounded := next(filter(ROUNDED.fullmatch, ids), None):
        raise InputError(
            f"{name} has the id {rounded}, which a spreadsheet has rounded. "
            "Format the column as text, enter the ids again and save it."
        )
    return ids


def _with_header(content: bytes) -> bytes:
    """Give a bare list its header. A heading or a title has a space in it, or has no digit."""
    encoding = json.detect_encoding(content)
    lines = [
        line.rstrip(",;\t") for line in content.decode(encoding, "replace").strip().splitlines()
    ]
    bare = lines and all(re.fullmatch(r"[^,;|\t\ufffd]*", line) for line in lines)
    headed = any(ID_HEADING.fullmatch(line.strip(' "').lower() or "-") for line in lines)
    if bare and not headed and re.fullmatch(r"\S*[\d@]\S*", lines[0].strip()):
        return "\n".join(["id", *lines]).encode()
    return content


@transaction.atomic
def add_links(study: Study, ids: Iterable[str]) -> int:
    """Make a link for each id that has none, and say how many that was."""
    known = set(study.personal_links.values_list("label", flat=True))
    new = [label for label in dict.fromkeys(ids) if label not in known]
    if len(known) + len(new) > MAX_LINKS:
        raise InputError(f"A study can have {MAX_LINKS:,} personal links.")
    for label in new:
        if len(label) > MAX_ID_LENGTH or not label.isprintable():
            raise InputError(
                f"{label[:40]!r} is no id: use one line of at most {MAX_ID_LENGTH} characters."
            )
    links = (PersonalLink(study=study, label=label) for label in new)
    PersonalLink.objects.bulk_create(links, batch_size=1000, ignore_conflicts=True)
    return len(new)


def numbered_ids(study: Study, how_many: int, reserved: set[str]) -> list[str]:
    """L001, L002 and so on, skipping those in use. P001 is left to the results' pseudonyms."""
    known = reserved | set(study.personal_links.values_list("label", flat=True))
    labels = (f"L{number:03d}" for number in count(1))
    return list(islice((label for label in labels if label not in known), how_many))
