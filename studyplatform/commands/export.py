"""`studyplatform export`: the downloads of the web pages, written to a folder."""

import argparse
import sys
from pathlib import Path

from studyplatform.commands.options import spare_recording
from studyplatform.installation import start_django
from worker.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", metavar="STUDY", help="its name in the pages' addresses: demo")
    parser.add_argument("--format", choices=("csv", "tobii", "bids"), default="csv")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--participant", metavar="LABEL", help="only this one, such as P001")
    parser.add_argument(
        "--recruiter-ids", action="store_true", help="add the ids that Prolific, SONA or you gave"
    )


def run(arguments: argparse.Namespace) -> None:
    start_django()

    from apps.exports.about import coverage
    from apps.exports.formats import export_files, write_files
    from apps.exports.selection import select
    from apps.studies.models import Study
    from apps.teams.audit import record_access
    from studyplatform.database import check_current

    spare_recording(arguments.out)
    check_current()
    if (study := Study.objects.filter(slug=arguments.study).first()) is None:
        known = ", ".join(Study.objects.order_by("-pk").values_list("slug", flat=True)[:20])
        raise InputError(
            f"There is no study {arguments.study}. The studies are: {known or 'none'}."
        )
    selection = select(study, arguments.participant, recruiter_ids=arguments.recruiter_ids)
    written = write_files(export_files(selection, arguments.format), arguments.out)
    record_access(None, study, f"exported {arguments.format}", selection.subject)
    print(f"Wrote {arguments.out}. {coverage(selection)}")
    if older := sum(path.is_file() for path in arguments.out.rglob("*")) - written:
        print(
            f"{arguments.out} also holds {older} older files. If they are of an earlier export, "
            "they may be of people who have since withdrawn.",
            file=sys.stderr,
        )
