"""The link to give out, and personal links."""

import polars as pl
import segno
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from apps.studies.access import Scope
from apps.studies.admission import places_taken
from apps.studies.blocks.base import counted
from apps.studies.downloads import csv_download
from apps.studies.drafts import locked_draft
from apps.studies.forms import LinksForm
from apps.studies.links import RECRUITER_QUERIES, add_links, numbered_ids, reach, read_ids
from apps.studies.recruiting import Recruiting
from apps.studies.schema_form import SchemaForm
from apps.studies.views.editor import designer_view
from apps.teams.addresses import public_url
from apps.teams.audit import record_access
from worker.errors import InputError

PAGE_ROWS = 50


@designer_view
def recruit(scope: Scope) -> HttpResponse:
    """How people come in, the codes that they leave with, and the cap."""
    request, study = scope.request, scope.study
    adding = "add" in request.POST
    form = SchemaForm(Recruiting.of(study))
    links_form = LinksForm(request.POST, request.FILES) if adding else LinksForm()
    if request.method == "POST" and not adding:
        with locked_draft(study):
            form = SchemaForm(Recruiting.of(study), request.POST)
            if form.is_valid():
                form.result.save_to(study)
                messages.success(request, "Saved.")
                return redirect("studies:recruit", study.slug)
    if links_form.is_valid():
        try:
            _add_links(scope, links_form)
            return redirect("studies:recruit", study.slug)
        except InputError as error:
            links_form.add_error(None, str(error))
    url = public_url(request, study.join_path) + RECRUITER_QUERIES.get(study.recruiter, "")
    page = Paginator(study.personal_links.all(), PAGE_ROWS).get_page(request.GET.get("page"))
    context = {
        "form": form,
        "links_form": links_form,
        "url": url,
        "reach": reach(url),
        "qr": segno.make_qr(url, error="m").png_data_uri(scale=12, border=4),
        "taken": places_taken(study),
        "page": page,
        "links": [(link, public_url(request, link.join_path)) for link in page],
    }
    return scope.render("studies/recruit.html", "recruit", context)


def _add_links(scope: Scope, form: LinksForm) -> None:
    ids = form.cleaned_data["typed"]
    if upload := form.cleaned_data["file"]:
        ids += read_ids(upload, upload.name)
    ids += numbered_ids(scope.study, form.cleaned_data["how_many"] or 0, set(ids))
    made = add_links(scope.study, ids)
    repeats = f" Skipped {counted(len(ids) - made, 'repeated id')}." if made < len(ids) else ""
    messages.success(scope.request, f"Made {counted(made, 'link')}.{repeats}")


@designer_view
def links_file(scope: Scope) -> HttpResponse:
    """Every personal link, for a mail merge."""
    study = scope.study
    start = public_url(scope.request, study.join_path)
    rows = [
        (link.label, start + link.query, int(link.used_at is not None))
        for link in study.personal_links.all()
    ]
    table = pl.DataFrame(rows, {"id": pl.String, "link": pl.String, "used": pl.Int8}, orient="row")
    record_access(scope.request.user, study, "downloaded personal links")
    return csv_download(table, f"{study.slug}-links.csv")


@require_POST
@designer_view
def delete_link(scope: Scope, link_id: int) -> HttpResponse:
    """Cancel a link that has not been used."""
    scope.study.personal_links.filter(pk=link_id, used_at=None).delete()
    return redirect("studies:recruit", scope.study.slug)
