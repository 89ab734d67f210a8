"""What keeps a design from opening, and what a researcher would want to know first."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from apps.studies.blocks.attention import Attention
from apps.studies.blocks.calibration import Calibration
from apps.studies.blocks.pursuit import Pursuit
from apps.studies.blocks.questions import Questions
from apps.studies.blocks.validation import Validation
from apps.studies.design import Design
from apps.studies.plan import build_plan
from apps.studies.texts import TEXTS

LEAST_ANALYSED_MS = 300.0
PHONE_CHARACTERS = 400
"""A wide page with more is set in type too small for an upright phone."""


@dataclass(frozen=True)
class Finding:
    """A sentence, and the block or the page of settings where it is put right."""

    text: str
    block: str | None = None
    section: str | None = None


def find_problems(design: Design) -> list[Finding]:
    """Everything that must be put right before the study opens."""
    problems = [
        Finding(f"{block.label}: {text}", block=block.id)
        for block in design.blocks
        for text in block.problems()
    ]
    problems += _too_short(design)
    if not design.blocks:
        problems.append(Finding("Add at least one block."))
    elif not problems and design.assignment == "between":
        plans = (build_plan(design, 0, turn) for turn in range(len(design.conditions)))
        problems += [
            Finding(f"The condition “{plan.condition}” has no blocks.", section="conditions")
            for plan in plans
            if not plan.steps
        ]
    if not design.consent.text:
        problems.append(Finding("Tell participants what the study is about.", section="consent"))
    if design.consent.retention is None:
        problems.append(Finding("Choose how long video is kept.", section="consent"))
    problems += [
        Finding(f"Wording of “{TEXTS[key].default[:40]}”: {fault}", section="wording")
        for key, text in design.texts.items()
        if key in TEXTS and (fault := wording_fault(key, text))
    ]
    return problems


def _too_short(design: Design) -> Iterator[Finding]:
    """Trials of which the analysis would have nothing left."""
    settings = design.analysis
    for block in design.blocks:
        spare_ms = LEAST_ANALYSED_MS
        if isinstance(block, Calibration) and block.method == "moving":
            spare_ms = block.moving_s * 1000 - settings.dot_settle_ms
        elif isinstance(block, Calibration | Validation):
            spare_ms = block.dot_s * 1000 - settings.dot_settle_ms
        elif isinstance(block, Pursuit) and block.items:
            needed_ms = settings.pursuit.skip_ms + settings.pursuit.window_ms
            spare_ms = min(motion.duration_s for motion in block.items) * 1000 - needed_ms
        if spare_ms < LEAST_ANALYSED_MS:
            advice = "Its trials end before the analysis settings let them count. Lengthen them."
            yield Finding(f"{block.label}: {advice}", block=block.id)


def wording_fault(key: str, text: str) -> str | None:
    """Why `text` cannot replace the default. Without its {days}, a consent would mislead."""
    wanted, given = (set(re.findall(r"\{\w+\}", words)) for words in (TEXTS[key].default, text))
    if missing := wanted - given:
        return f"Keep {min(missing)} in the text: the page fills it in."
    if unknown := given - wanted:
        return f"The page has nothing to fill in for {min(unknown)}."
    return None


def find_warnings(design: Design) -> list[Finding]:
    """What is allowed, but probably not meant."""
    warnings = [
        Finding(f"{block.label}: {text}", block=block.id)
        for block in design.blocks
        for text in block.warnings()
    ]
    return [*warnings, *_uncalibrated(design), *_about_settings(design)]


def _uncalibrated(design: Design) -> Iterator[Finding]:
    for block in design.blocks:
        if isinstance(block, Calibration):
            return
        has_areas = isinstance(block, Attention) and any(
            design.media[stimulus].areas for stimulus in block.stimuli_used()
        )
        if has_areas or isinstance(block, Validation):
            advice = "No calibration comes before it, so gaze positions will be rough."
            yield Finding(f"{block.label}: {advice}", block=block.id)


def _about_settings(design: Design) -> Iterator[Finding]:
    used = {condition for block in design.blocks for condition in block.conditions_used()}
    if design.assignment == "within":
        for condition in design.conditions:
            if condition not in used:
                yield Finding(
                    f"No block or trial is in the condition “{condition}”.", section="conditions"
                )
    for media in design.stimuli if "phone" in design.devices.allowed else ():
        if (
            media.page
            and media.page.shape == "landscape"
            and len(media.page.text) > PHONE_CHARACTERS
        ):
            text = f"“{media.name}” will be tiny on phones. Use a tall page, or allow no phones."
            yield Finding(text, section="devices")
    validated = any(isinstance(block, Validation) for block in design.blocks)
    rules = design.exclusion
    if not validated and (rules.max_accuracy_deg, rules.max_data_loss_percent) != (None, None):
        text = "Excluding by error or data loss needs a validation block."
        yield Finding(text, section="exclusion")
    names = Counter(
        (block.condition, question.name)
        for block in design.blocks
        if isinstance(block, Questions)
        for question in block.items
    )
    for (_, name), count in names.items():
        if count > 1:
            yield Finding(f"{count} questions are called “{name}” in exports.")
