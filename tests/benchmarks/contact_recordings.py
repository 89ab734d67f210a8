"""The rendered recordings on which eye contact is tuned, and the others on which it is scored."""

from dataclasses import dataclass
from pathlib import Path

from worker.recording import Screen
from worker.simulation.conditions import named_conditions
from worker.simulation.participant import SimulatedParticipant
from worker.simulation.script import DESK, make_recording

SCREENS = {
    "monitor": DESK,
    "laptop": Screen(1440, 900, 302.0, 189.0),
    "phone": Screen(390, 844, 66.0, 143.0),
    "sideways": Screen(844, 390, 143.0, 66.0, camera_mm=(-4.0, 33.0)),
}
PLAN = [
    ("monitor", ["desk"]),
    ("monitor", ["poor"]),
    ("monitor", ["dark-irises"]),
    ("laptop", ["glasses"]),
    ("monitor", ["narrow-eyes"]),
    ("laptop", ["poor"]),
    ("monitor", ["moving-head"]),
    ("phone", ["desk"]),
    ("monitor", ["15fps"]),
    ("monitor", ["poor", "dark-irises"]),
    ("laptop", ["second-face"]),
    ("sideways", ["desk"]),
    ("monitor", ["always-looks"]),
    ("laptop", ["always-looks", "poor"]),
    ("monitor", ["always-looks", "moving-head"]),
    ("monitor", ["never-looks"]),
    ("laptop", ["never-looks"]),
    ("monitor", ["never-looks", "poor"]),
    ("laptop", ["never-looks", "poor"]),
    ("monitor", ["never-looks", "480p", "glasses"]),
    ("laptop", ["never-looks", "480p", "dark-irises"]),
    ("monitor", ["never-looks", "480p", "moving-head"]),
    ("laptop", ["never-looks", "480p", "narrow-eyes"]),
    ("monitor", ["never-looks", "480p", "15fps"]),
]
FIRST_SEEDS = {"tuning": 4100, "scoring": 5900}
"""Once a scoring recording's errors have shaped the method, the next score needs new seeds."""


@dataclass(frozen=True)
class Rendered:
    folder: Path
    screen: str
    conditions: str
    attention: str


def render(part, cache, shared=None):
    """Write what `cache` lacks. Two faces in three are portraits, where `shared` has them."""
    portraits = sorted((shared / "data" / "faces").glob("*.jpg")) if shared else []
    portraits = portraits[part == "scoring" :: 2]
    for number, (screen, names) in enumerate(PLAN):
        seed = FIRST_SEEDS[part] + number
        drawn = not portraits or number % 3 == 2
        portrait = None if drawn else portraits[(number - number // 3) % len(portraits)]
        upright = {"width": 480, "height": 640} if screen == "phone" else {}
        conditions = named_conditions(*names, **upright)
        folder = cache / part / f"{seed}-{portrait.stem if portrait else 'drawn'}"
        if not folder.exists():
            trial_ms, fit_ms = (
                (60_000, 20_000) if conditions.attention == "mixed" else (36_000, 8000)
            )
            recording = make_recording(
                seed,
                validation=False,
                pursuits=0,
                idle=0,
                eye_contact_ms=trial_ms,
                screen=SCREENS[screen],
            )
            SimulatedParticipant(recording, seed, conditions, portrait).write(folder, fit_ms=fit_ms)
        yield Rendered(folder, screen, "+".join(names), conditions.attention)
