import pytest

from apps.participants.models import Session
from apps.results.methods import methods_text
from apps.results.models import Processing, Result, State
from apps.results.sample import broken_rules, study_sample
from apps.studies.lifecycle import publish
from apps.studies.rules import ExclusionRules
from tests.analysed import address, analysed, analysis_of, rich_study, started, table_of

RULES = ExclusionRules(max_accuracy_deg=2, max_data_loss_percent=10, min_fps=30)
GOOD = {"accuracy_deg": 2.0, "data_loss": 0.1, "frame_rate_hz": 29.9999}


@pytest.mark.parametrize(
    ("measured", "expected"),
    [
        ({}, []),
        ({"accuracy_deg": 2.01}, ["Validation error of 2.01° is above 2°"]),
        ({"accuracy_deg": None}, ["Validation error could not be measured"]),
        ({"data_loss": 0.25}, ["Data loss of 25.00% is above 10%"]),
        ({"frame_rate_hz": 29.97}, ["Frame rate of 29.97 Hz is below 30 Hz"]),
    ],
)
def test_a_rule_breaks_only_beyond_its_limit(measured, expected):
    assert list(broken_rules(Result(**GOOD | measured), RULES)) == expected
    assert not list(broken_rules(Result(**GOOD | measured), ExclusionRules()))


def grounds(study):
    return [entry.ground for entry in study_sample(study).entries]


def test_a_session_keeps_the_rules_that_were_set_before_it(db):
    study = rich_study(min_fps=10)
    analysed(study)
    study.draft_json["exclusion"]["min_fps"] = 25
    study.save()
    publish(study)
    analysed(study)
    assert grounds(study) == [None, "rule"]
    assert (
        "Of 2 sessions, 1 was kept and 1 left out (1 by an exclusion rule). The rules for "
        "exclusion, set in advance, were a frame rate below 10 Hz; in another version of the "
        "study, a frame rate below 25 Hz."
    ) in methods_text(study_sample(study))


def test_only_finished_and_analysed_participants_count(study):
    analysed(study)
    analysed(study, kind=Session.Kind.PREVIEW)
    started(study, status=Session.Status.SCREENED_OUT)
    started(study)
    started(study, status=Session.Status.FINISHED)
    failed = started(study, status=Session.Status.FINISHED)
    Processing.objects.create(session=failed, settings={}, state=State.FAILED, error="No video.")
    Session.objects.filter(pk=analysed(study).pk).update(status=Session.Status.ABANDONED)
    assert grounds(study) == [None, "running", "waiting", "failed", "unfinished"]
    assert study_sample(study).caption() == "1 participant; 4 left out"


def test_exclusion_by_hand_needs_a_reason_deletes_nothing_and_can_be_undone(study, owner, two):
    def accuracy():
        quality = table_of(owner, address("study", study), "data-quality")
        return quality.filter(Measure="Accuracy (°)").select("n", "Mean").row(0)

    first, second = (analysis_of(seed).summary.measures.accuracy_deg for seed in (1, 2))
    page = address("session", two[1])
    assert owner.post(page, {"choice": "exclude", "reason": " "}).context["form"].errors
    assert accuracy() == (2, pytest.approx((first + second) / 2))
    owner.post(page, {"choice": "exclude", "reason": "Wore <b>sunglasses</b>"})
    assert accuracy() == (1, pytest.approx(first))
    assert Result.objects.count() == 2
    assert "Wore &lt;b&gt;sunglasses" in owner.get(address("sessions", study)).text
    owner.post(address("undo_decision", two[1]))
    assert accuracy()[0] == 2


def test_a_researcher_can_keep_what_a_rule_leaves_out(db, owner):
    study = rich_study(min_fps=25)
    owner.post(address("session", analysed(study)), {"choice": "keep", "reason": "Agreed"})
    assert grounds(study) == [None]
    assert "chose to keep 1" in methods_text(study_sample(study))
    Result.objects.update(frame_rate_hz=30)
    assert "chose to keep" not in methods_text(study_sample(study))


def test_a_result_that_could_not_be_brought_up_to_date_does_not_count(study, owner):
    session = analysed(study)
    Processing.objects.update(state=State.FAILED, error="The disk is full.")
    assert grounds(study) == ["failed"]
    assert "The disk is full." in owner.get(address("session", session)).text


def test_simulated_sessions_stand_in_until_a_real_one_is_analysed(study, owner):
    def shown(**query):
        page = owner.get(address("pursuit", study), query)
        return [e.label for e in page.context["sample"].included], "Simulated part" in page.text

    analysed(study, 2, kind=Session.Kind.SIMULATED)
    started(study)
    assert shown() == (["SIM001"], True)
    assert methods_text(study_sample(study)).startswith("These data are simulated")
    analysed(study)
    assert shown() == (["P002"], False)
    assert shown(simulated=1) == (["SIM001"], True)
