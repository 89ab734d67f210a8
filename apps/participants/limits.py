"""What keeps an open link from filling the disk."""

import shutil

from django.conf import settings
from django.core.cache import cache
from django.db.models import Sum
from django.utils.crypto import salted_hmac

from apps.participants.models import Session


def disk_is_full() -> bool:
    """Video stops short of the last free space, which the database needs."""
    return bool(shutil.disk_usage(settings.DATA_DIR).free < settings.MIN_FREE_BYTES)


def study_is_full(study_id: int) -> bool:
    """Whether the study holds as much video as one may."""
    stored = Session.objects.filter(study=study_id).aggregate(sum=Sum("stored_bytes", default=0))
    return bool(stored["sum"] >= settings.STUDY_MAX_BYTES)


def lack_of_room(study_id: int) -> str | None:
    """Why the study can take no further session's video, for researchers. None if it can."""
    if disk_is_full():
        return "The server's disk is nearly full. Ask its operator to make room."
    if study_is_full(study_id):
        limit_mb = settings.STUDY_MAX_BYTES // 10**6
        return f"The study holds its limit of {limit_mb:,} MB of video. Delete some video first."
    return None


def joins_too_often(study_id: int, address: str) -> bool:
    """Count one join from `address`, of which only a keyed hash is held, in memory."""
    key = salted_hmac("joins", f"{study_id} {address}").hexdigest()
    cache.add(key, 0, timeout=3600)
    return bool(cache.incr(key) > settings.JOINS_PER_HOUR)
