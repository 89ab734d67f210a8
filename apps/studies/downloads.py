"""Responses that a browser saves as files."""

import polars as pl
from django.http import HttpResponse
from django.utils.http import content_disposition_header

from worker.formats.writing import csv_bytes


def attachment(name: str) -> dict[str, str]:
    """The header that makes a response a download."""
    return {"Content-Disposition": str(content_disposition_header(True, name))}


def csv_download(table: pl.DataFrame, name: str) -> HttpResponse:
    """The table at full precision, as the file `name`."""
    return HttpResponse(csv_bytes(table), "text/csv; charset=utf-8", headers=attachment(name))
