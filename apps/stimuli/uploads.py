"""Checking an image or a video by its content. It is stored as it came, never encoded again."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.files.base import File

from apps.stimuli.schema import Media
from apps.stimuli.storing import store_file
from apps.teams.models import Team
from worker.errors import InputError

MAX_IMAGE_BYTES = 25_000_000
MAX_IMAGE_PIXELS = 50_000_000
MAX_VIDEO_BYTES = 250_000_000
"""Participants download a video whole before its trial starts."""
MAX_VIDEO_MS = 3_600_000
PROBE_TIMEOUT_S = 60
IMAGE_FORMATS = ("PNG", "JPEG", "WEBP")
ADVICE = "Use a PNG, JPEG or WebP image, or an MP4 (H.264) or WebM video."


def store_upload(team: Team, name: str, upload: "File[Any]") -> Media:
    """Check and keep a file. An error names the file and the cause."""
    _limit(upload, MAX_VIDEO_BYTES)
    facts = _image_facts(upload) or _video_facts(upload)
    content_type = facts.pop("content_type")
    stimulus = store_file(team, upload, content_type)
    return Media(name=name, kind=content_type.split("/")[0], file=stimulus.id, **facts)


def _limit(upload: "File[Any]", most_bytes: int) -> None:
    if upload.size > most_bytes:
        raise InputError(f"{upload.name} is over {most_bytes // 10**6} MB. Make it smaller.")


def _image_facts(upload: "File[Any]") -> dict[str, Any] | None:
    from PIL import Image, ImageOps, UnidentifiedImageError

    too_large = f"{upload.name} has over {MAX_IMAGE_PIXELS // 10**6} megapixels. Make it smaller."
    try:
        image = Image.open(upload, formats=IMAGE_FORMATS)
        _limit(upload, MAX_IMAGE_BYTES)
        if image.width * image.height > MAX_IMAGE_PIXELS:
            raise InputError(too_large)
        # Phones add a depth map or a preview to a JPEG, which Pillow then calls MPO.
        kind = "jpeg" if image.format == "MPO" else str(image.format).lower()
        if kind != "jpeg" and getattr(image, "is_animated", False):
            raise InputError(f"{upload.name} is animated. Save it as a video, which can be timed.")
        ImageOps.exif_transpose(image, in_place=True)
    except UnidentifiedImageError:
        return None
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise InputError(too_large) from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"{upload.name} is damaged or cut short. Save it again.") from error
    return {"content_type": f"image/{kind}", "width_px": image.width, "height_px": image.height}


def _video_facts(upload: "File[Any]") -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "video")
        with path.open("wb") as copy:
            upload.seek(0)
            shutil.copyfileobj(upload, copy)
        command = [sys.executable, "-m", "apps.stimuli.probe", str(path)]
        try:
            probe = subprocess.run(
                command, capture_output=True, timeout=PROBE_TIMEOUT_S, check=True
            )
        except subprocess.TimeoutExpired as error:
            raise InputError(
                f"{upload.name} could not be checked within {PROBE_TIMEOUT_S} s. "
                "Try again when the server is less busy, or use a smaller video."
            ) from error
        except subprocess.CalledProcessError as error:
            raise InputError(f"{upload.name} is damaged or of another type. {ADVICE}") from error
    facts: dict[str, Any] = json.loads(probe.stdout)
    if "error" in facts:
        raise InputError(f"{upload.name} {facts['error']}. {ADVICE}")
    if not 0 < facts["duration_ms"] <= MAX_VIDEO_MS:
        raise InputError(f"{upload.name} must have a length, of an hour at most.")
    return facts
