from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from apps.studies.blocks.calibration import Calibration
from apps.studies.blocks.eye_contact import EyeContact
from apps.studies.blocks.instructions import Instructions
from apps.studies.blocks.pursuit import Motion, Pursuit
from apps.studies.blocks.rest import Break
from apps.studies.checks import find_problems, find_warnings
from apps.studies.design import Design
from apps.studies.ordering import latin_row, latin_rows
from apps.studies.plan import Plan, build_plan, expected_minutes
from apps.studies.starters import STARTERS, demo_design, pursuit_design
from apps.teams.models import Team
from worker.contact.labels import Cue, labels_from_cues
from worker.trajectories import Trajectory, paper_protocol

seeds = st.integers(0, 2**62)


def page(name, **settings):
    return Instructions(name=name, text=name, **settings)


def names(design, index, seed=0):
    return "".join(step.block for step in build_plan(design, seed, index).steps)


@pytest.mark.parametrize("size", range(1, 13))
def test_latin_square_balances_places_and_predecessors(size):
    rows = [latin_row(size, row) for row in range(latin_rows(size))]
    each = len(rows) // size
    assert all(sorted(row) == list(range(size)) for row in rows)
    for column in zip(*rows, strict=True):
        assert Counter(column) == dict.fromkeys(range(size), each)
    followers = Counter(pair for row in rows for pair in pairwise(row))
    assert list(followers.values()) == [each] * (size * (size - 1))
    assert latin_row(size, len(rows)) == rows[0]


@given(seeds, st.integers(0, 1000))
def test_stored_design_seed_and_order_give_the_same_plan_again(seed, index):
    design = demo_design()
    plan = build_plan(design, seed, index)
    assert build_plan(Design.model_validate_json(design.model_dump_json()), seed, index) == plan
    assert Plan.model_validate_json(plan.model_dump_json()) == plan


@given(
    seeds,
    st.lists(st.integers(1, 4), min_size=1, max_size=3),
    st.integers(1, 3),
    st.sampled_from(["fixed", "random", "latin"]),
)
def test_everyone_gets_the_same_trials_under_the_same_ids(seed, counts, repetitions, order):
    motions = [Motion(count=count, objects=place + 2) for place, count in enumerate(counts)]
    design = Design(blocks=[Pursuit(items=motions, repetitions=repetitions, order=order)])
    first, other = (
        {step.id: (step.trajectory, step.objects) for step in build_plan(design, *draw).steps}
        for draw in ((0, 0), (seed, seed % 7))
    )
    assert first == other
    assert len(first) == sum(counts) * repetitions


def test_seeds_vary_order_and_spread_targets_evenly():
    design = Design(blocks=[Pursuit(id="p", items=[Motion(count=8)], order="random")])
    plans = [build_plan(design, seed, 0).steps for seed in range(100)]
    assert len({tuple(step.id for step in steps) for steps in plans}) > 95
    targets = Counter(step.target for steps in plans for step in steps)
    assert sorted(targets) == [0, 1, 2, 3]
    assert all(160 < count < 240 for count in targets.values())


def test_conditions_swap_as_wholes_around_fixed_blocks():
    x, y = ({"condition": name, "counterbalanced": True} for name in "xy")
    blocks = [page("["), page("a", **x), page("A", **x), page("-"), page("b", **y), page("]")]
    design = Design(conditions=["x", "y"], blocks=blocks)
    assert [names(design, index) for index in range(3)] == ["[aA-b]", "[b-aA]", "[aA-b]"]
    conditions = [step.condition for step in build_plan(design, 0, 1).steps]
    assert conditions == [None, "y", None, "x", "x", None]


def test_groups_take_turns_and_order_is_not_confounded_with_group():
    blocks = [page("x", condition="x"), page("y", condition="y")]
    blocks += [page(name, counterbalanced=True) for name in "ab"]
    design = Design(conditions=["x", "y"], assignment="between", blocks=blocks)
    assert [names(design, index) for index in range(4)] == ["xab", "yab", "xba", "yba"]
    assert {step.condition for step in build_plan(design, 0, 1).steps} == {"y"}


@pytest.mark.parametrize(
    ("assignment", "expected"),
    [
        ("within", [("b1-1", "x"), ("b1-2", "y"), ("b1-3", None)]),
        ("between", [("b1-2", "y"), ("b1-3", "y")]),
    ],
)
def test_single_trials_have_conditions(assignment, expected):
    block = Pursuit(items=[Motion(count=1, condition=name) for name in ("x", "y", "")])
    design = Design(conditions=["x", "y"], assignment=assignment, blocks=[block])
    assert [(step.id, step.condition) for step in build_plan(design, 0, 1).steps] == expected
    contradictory = design.changed(blocks=[block.changed(condition="x")])
    assert "trials in another" in find_problems(contradictory)[0].text


def test_random_block_order_reaches_every_permutation():
    design = Design(block_order="random", blocks=[page(n, counterbalanced=True) for n in "abc"])
    assert len({names(design, 0, seed) for seed in range(60)}) == 6


def test_pursuit_template_is_table_1():
    steps = [step for step in build_plan(pursuit_design(), 3, 1).steps if step.kind == "pursuit"]
    assert len(steps) == 86
    assert Counter(step.trajectory for step in steps) == Counter(paper_protocol())
    assert not any(step.show_competitors for step in steps)


def test_demo_takes_two_minutes_and_has_every_task():
    steps = build_plan(demo_design(), 0, 0).steps
    assert {step.kind for step in steps} == {"calibration", "validation", "pursuit", "eye_contact"}
    assert {step.objects for step in steps if step.kind == "pursuit"} == {4}
    assert expected_minutes(demo_design()) == 2


@pytest.mark.parametrize("key", [key for key in STARTERS if key != "empty"])
def test_templates_lack_only_the_choice_of_retention(db, key):
    design = STARTERS[key].make(Team.first())
    assert [one.text for one in find_problems(design)] == ["Choose how long video is kept."]
    assert find_warnings(design) == []


def test_duration_is_that_of_the_longest_group():
    rests = [Break(duration_s=s, condition=name) for name, s in (("x", 15), ("y", 555))]
    design = Design(conditions=["x", "y"], assignment="between", blocks=rests)
    assert expected_minutes(design) == 10


@pytest.mark.parametrize("method", ["dots", "moving"])
def test_default_calibration_takes_30_s_or_less(method):
    (step,) = build_plan(Design(blocks=[Calibration(method=method)]), 0, 0).steps
    assert step.duration_ms == len(step.dots) * step.dot_ms + step.moving_ms
    assert 10_000 < step.duration_ms <= 30_000


@given(seeds)
def test_prompted_looks_give_every_place_a_fitted_and_a_scored_look(seed):
    (step,) = build_plan(Design(blocks=[EyeContact()]), seed, 0).steps
    cues = [Cue(place * step.look_ms, look) for place, look in enumerate(step.looks)]
    labels = labels_from_cues(cues, step.duration_ms, step.reaction_ms)
    assert len({(look, label.use) for look, label in zip(step.looks, labels, strict=True)}) == 10


@pytest.mark.parametrize(("objects", "warned"), [(4, False), (24, True)])
def test_objects_that_move_alike_are_warned_of(objects, warned):
    motion = Motion(trajectory=Trajectory(kind="circular"), objects=objects)
    warnings = find_warnings(Design(blocks=[Pursuit(items=[motion])]))
    assert ["too much alike" in warning.text for warning in warnings] == [True] * warned


@pytest.mark.parametrize(
    ("block", "analysis"),
    [
        (Calibration(dot_s=1), {"dot_settle_ms": 900}),
        (Pursuit(items=[Motion(duration_s=3)]), {"pursuit": {"skip_ms": 2000}}),
    ],
)
def test_trials_that_the_analysis_would_skip_whole_are_a_problem(block, analysis):
    for settings, count in ((analysis, 1), ({}, 0)):
        problems = find_problems(Design(blocks=[block], analysis=settings))
        assert sum("Lengthen them" in problem.text for problem in problems) == count


def test_a_moving_calibration_is_not_held_to_the_length_of_still_dots():
    design = Design(blocks=[Calibration(method="moving")], analysis={"dot_settle_ms": 1500})
    assert [problem for problem in find_problems(design) if problem.block] == []


def test_800_trials_are_allowed_and_40_000_are_not():
    design = Design(blocks=[Pursuit(items=[Motion(count=200)], repetitions=4)])
    assert len(build_plan(design, 0, 0).steps) == 800
    with pytest.raises(ValidationError, match="40,000 trials"):
        Design(blocks=[Pursuit(items=[Motion(count=200)], repetitions=200)])
