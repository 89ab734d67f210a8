"""What a study's results were made with, in the words of a paper and in full."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from django.template.defaultfilters import pluralize

from apps.results.models import Result
from apps.results.sample import Sample
from apps.studies.rules import ExclusionRules
from worker.analysis.record import Provenance, Summary
from worker.reports.methods import methods_paragraph


@dataclass(frozen=True)
class Recipe:
    """One way of analysing, and how many results were made that way."""

    provenance: Provenance
    count: int

    @property
    def settings(self) -> list[tuple[str, object]]:
        """Every setting under its dotted name."""
        rows: list[tuple[str, object]] = []
        for name, value in self.provenance.settings.model_dump(mode="json").items():
            inner = value.items() if isinstance(value, dict) else [("", value)]
            rows += [(f"{name}.{key}".rstrip("."), leaf) for key, leaf in inner]
        return rows

    @property
    def id(self) -> str:
        return analysis_id(self.provenance)


def analysis_id(provenance: Provenance) -> str:
    """Equal for results with the same version, settings and models."""
    return "a" + hashlib.sha256(provenance.model_dump_json().encode()).hexdigest()[:8]


def recipes(results: Iterable[Result]) -> list[Recipe]:
    """The ways in which these results were made, the most used first."""
    stored = [result.summary["provenance"] for result in results]
    distinct = []
    for provenance in stored:
        if provenance not in distinct:
            distinct.append(provenance)
    found = [Recipe(Provenance.model_validate(each), stored.count(each)) for each in distinct]
    return sorted(found, key=lambda recipe: -recipe.count)


def methods_text(sample: Sample) -> str:
    """A paragraph on who counts, then one for each way in which they were analysed."""
    if not sample.included:
        return ""
    total = len(sample.members)
    sentences = ["These data are simulated, and come from no person."] * sample.simulated
    outcome = (
        f"{sample.left_out} left out ({sample.grounds})" if sample.left_out else "none left out"
    )
    sentences.append(
        f"Of {total} session{pluralize(total)}, {len(sample.included)} "
        f"{pluralize(len(sample.included), 'was,were')} kept and {outcome}."
    )
    if limits := [
        text
        for rules in dict.fromkeys(e.rules for e in sample.members)
        if (text := rules_text(rules))
    ]:
        later = "; in another version of the study, "
        sentences.append(f"The rules for exclusion, set in advance, were {later.join(limits)}.")
    if kept := sum(entry.kept_by_hand for entry in sample.included):
        sentences.append(f"The researchers chose to keep {kept} that would otherwise be left out.")
    summaries = (Summary.model_validate(result.summary) for result in sample.results)
    return f"{' '.join(sentences)}\n\n{methods_paragraph(*summaries)}"


def rules_text(rules: ExclusionRules) -> str:
    """The limits in words; empty without any."""
    wordings = {
        "a validation error above {:g}°": rules.max_accuracy_deg,
        "data loss above {:g}%": rules.max_data_loss_percent,
        "a frame rate below {:g} Hz": rules.min_fps,
    }
    return " or ".join(text.format(limit) for text, limit in wordings.items() if limit is not None)
