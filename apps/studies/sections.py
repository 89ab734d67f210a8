"""The pages of a design's settings, and the fields on each."""

from dataclasses import dataclass, field

from django.forms import BoundField, Form

from apps.studies.design import Design
from apps.studies.schema_fields import Schema, leaves
from apps.studies.texts import TEXTS


@dataclass(frozen=True)
class Section:
    """`groups` holds field names under headings. All groups but the first start folded."""

    label: str
    introduction: str
    groups: dict[str, list[str]]
    tweaks: dict[str, Schema] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [name for names in self.groups.values() for name in names]

    def fields_of(self, form: Form, *also: str) -> list[tuple[str, list[BoundField], bool]]:
        """Each heading, its fields, and whether one has an error. `also` joins the first group."""
        groups = {**self.groups, "": [*self.groups[""], *also]}
        return [
            (heading, [form[name] for name in names], any(name in form.errors for name in names))
            for heading, names in groups.items()
        ]


def _under(prefix: str) -> list[str]:
    return [name for name in leaves(Design) if name.rpartition(".")[0] == prefix]


def _wording() -> Section:
    groups = {"": ["language", "direction"]}
    tweaks: dict[str, Schema] = {}
    for text in TEXTS.values():
        groups.setdefault(text.where, []).append(f"texts.{text.key}")
        tweaks[f"texts.{text.key}"] = {
            "type": "string",
            "nullable": False,
            "title": text.default,
            "description": "",
            "maxLength": 2000,
            "rows": 1 + len(text.default) // 70,
        }
    introduction = (
        "Replace or translate anything that participants read. "
        "An empty box keeps the wording above it. Keep words in {braces}: the page fills them in."
    )
    return Section("Wording", introduction, groups, tweaks)


PUBLISHED_ONLY = {"when": "analysis.method=published"}
ANALYSIS_TWEAKS: dict[str, Schema] = {
    "analysis.method": {
        "description": "",
        "labels": {
            "default": "Default: the most accurate",
            "published": "As published by Bâce et al., for replications",
        },
    },
    "analysis.calibration": {
        "title": "Use calibration",
        "description": "Off, calibration dots and prompted looks teach the model nothing.",
    },
    "analysis.estimator": {
        "title": "Gaze estimator",
        "labels": {"eyes": "Eyes", "full-face": "Full-face network (needs torch and weights)"},
    },
    "analysis.weights": {
        "when": "analysis.estimator=full-face",
        "description": "A folder on the server, or a repository on the Hugging Face hub.",
    },
    "analysis.dot_settle_ms": {"title": "Time to reach a dot (ms)"},
    "analysis.contact.no_face": {
        "title": "Time without a face counts as",
        "description": "",
        "labels": {
            "turned": "Away if they were seen turning away or back, and otherwise unjudged",
            "away": "Away",
            "unjudged": "Unjudged",
        },
    },
    "analysis.contact.variant": {
        **PUBLISHED_ONLY,
        "title": "Direction comes from",
        "description": "",
        "labels": {
            "joint": "Gaze, or the head when it is turned far",
            "gaze": "Gaze only",
            "head": "The head only",
        },
    },
    **{
        f"analysis.contact.{name}": {**PUBLISHED_ONLY, "title": title}
        for name, title in {
            "head_limit_deg": "The head is turned far beyond (degrees)",
            "min_confidence": "Least detector confidence",
            "optics_samples": "Frames to cluster",
            "optics_min_share": "Smallest cluster",
            "optics_xi": "Cluster steepness (xi)",
            "pca_variance": "Share of the variance that PCA keeps",
        }.items()
    },
}


def sections() -> dict[str, Section]:
    """By the name in the page's address."""
    return {
        "conditions": Section(
            "Conditions",
            "Name your conditions here, then put blocks or single trials in them. "
            "Whatever is in none is for everyone.",
            {"": ["conditions", "assignment", "block_order"]},
        ),
        "consent": Section(
            "Consent",
            "Participants read this before the camera is turned on. Their page adds what is "
            "recorded, for how long, and how to withdraw.",
            {"": ["title", *_under("consent")]},
        ),
        "devices": Section(
            "Devices",
            "People whose device falls short are told before they spend any effort.",
            {"": [*_under("devices"), "background"]},
        ),
        "wording": _wording(),
        "exclusion": Section(
            "Exclusion",
            "Decide before you see the data. Sessions beyond a limit are flagged and left out of "
            "figures, and never deleted. An empty box sets no limit.",
            {"": _under("exclusion")},
        ),
        "analysis": Section(
            "Analysis",
            "The defaults suit most studies. You can analyse again with other settings later.",
            {
                "": _under("analysis"),
                "Pursuit": _under("analysis.pursuit"),
                "Eye contact and attention": _under("analysis.contact"),
                "Fixations": _under("analysis.fixations"),
            },
            ANALYSIS_TWEAKS,
        ),
    }
