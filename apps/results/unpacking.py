"""From what a browser uploads to a recording folder or a video on this machine."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import IO

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from worker.errors import InputError

MOST_FILES = 100
LONGEST_NAME = 100


def unpack_upload(files: Sequence["UploadedFile[bytes]"], folder: Path) -> Path:
    """Fill an empty folder from a video, a folder's files, or a zip of them.

    Returns the video if it came alone, and otherwise the folder.
    """
    total_bytes = 0
    try:
        for count, (name, size, source) in enumerate(_members(files), 1):
            total_bytes += size
            if total_bytes > settings.SESSION_MAX_BYTES:
                limit_mb = settings.SESSION_MAX_BYTES // 10**6
                raise InputError(f"The recording is larger than the limit of {limit_mb:,} MB.")
            if count > MOST_FILES:
                raise InputError(f"There are over {MOST_FILES} files. Upload one recording.")
            if (folder / name).exists():
                raise InputError(
                    f"There are two files called {name}. Upload one recording at a time."
                )
            with (folder / name).open("wb") as copy:
                shutil.copyfileobj(source, copy)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"The zip file cannot be opened: {error}.") from error
    unpacked = list(folder.iterdir())
    if not unpacked:
        raise InputError("The zip file holds no recording.")
    return unpacked[0] if len(unpacked) == 1 else folder


def _members(files: Sequence["UploadedFile[bytes]"]) -> Iterator[tuple[str, int, IO[bytes]]]:
    """Only the last part of a name is kept, so no member of a zip can reach out of the folder."""
    for file in files:
        if not str(file.name).lower().endswith(".zip"):
            yield _plain_name(str(file.name)), file.size or 0, file
            continue
        with zipfile.ZipFile(file) as archive:
            for member in archive.infolist():
                name = _plain_name(member.filename)
                # macOS adds a hidden twin of every file.
                if name and not (member.is_dir() or name.startswith(".")):
                    with archive.open(member) as source:
                        yield name, member.file_size, source


def _plain_name(name: str) -> str:
    last = PurePosixPath(name.replace("\\", "/").replace(":", "_")).name
    return last.encode()[-LONGEST_NAME:].decode(errors="ignore")
