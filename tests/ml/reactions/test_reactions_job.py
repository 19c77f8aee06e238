"""From synthetic crossings to stored predictions, through the command line."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from ml.reactions.selection import read_selected_days
from tests.support.cli import run_command
from tests.support.reactions import (
    BASE_DAY,
    DIVERGENCE_S,
    DIVERGING_DAY,
    DIVERGING_PAIR,
    PAIR_INTERVAL_S,
    PARTIAL_DAY,
    SETTINGS_TOML,
    UNLOGGED_DAY,
    create_crossing_workspace,
)
from tests.support.workspaces import run_query
from warehouse.errors import SectorwiseError
from warehouse.features.reactions.states import OWNSHIP_FEATURES
from warehouse.store.workspace import Workspace

DOCS_PATH = Path(__file__).parents[3] / "docs" / "reactions.md"
PAGE_SCRIPT = "from apps.dashboard.pages.reactions import render_page; render_page()"


def copy_workspace(workspace, directory):
    """Return a copy of `workspace` in the new `directory`, which a test may modify."""
    return Workspace(shutil.copytree(workspace.path, directory))


def read_states(workspace, day):
    """Return the states of `day` with the date removed from times and ids, and lists as text."""
    return run_query(
        workspace,
        f"""
        select
            flight_id[:6] as aircraft, epoch(state_at - day::timestamp) as at_s,
            * exclude (day, flight_id, state_at, neighbours, sector_neighbours),
            regexp_replace(columns('neighbours')::varchar, '-2020030.', '', 'g')
        from features.reaction_states where day = '{day.date()}' order by 1, 2
        """,
    ).set_index(["aircraft", "at_s"])


def set_min_reactions(workspace, flight_count):
    """Write `flight_count` to `reactions.min_reactions`, and remove the limit on states."""
    text = SETTINGS_TOML.replace("min_reactions = 5", f"min_reactions = {flight_count}")
    (workspace.path / "sectorwise.toml").write_text(text.replace("max_states = 7000", ""))


@pytest.fixture(scope="module")
def selected_workspace(tmp_path_factory):
    """The crossings, with the states of sector MID built. Tests must not modify it."""
    workspace = create_crossing_workspace(tmp_path_factory.mktemp("reactions"))
    assert run_query(workspace, "from features.reaction_states").empty
    run_command(workspace, "reactions", "--sector", "MID")
    return workspace


@pytest.fixture(scope="module")
def trained_workspace(selected_workspace, tmp_path_factory):
    """A copy with models trained on a sample of the flights. Tests must not modify it."""
    workspace = copy_workspace(selected_workspace, tmp_path_factory.mktemp("trained") / "copy")
    run_command(workspace, "train", "reactions")
    return workspace


def test_features_do_not_depend_on_later_data(selected_workspace):
    """Reports, clearances, plans, exits and deviation statistics all differ after divergence."""
    base = read_states(selected_workspace, BASE_DAY)
    diverging = read_states(selected_workspace, DIVERGING_DAY)
    feature_names = list(base.columns[base.columns.get_loc("label_source") + 1 :])
    assert {*OWNSHIP_FEATURES, "neighbours", "sector_neighbours"} < set(feature_names)
    pd.testing.assert_frame_equal(
        base.query(f"at_s <= {DIVERGENCE_S}")[feature_names],
        diverging.query(f"at_s <= {DIVERGENCE_S}")[feature_names],
        check_exact=True,
    )

    aircraft = f"a000{DIVERGING_PAIR}"
    last_key, later_key = (aircraft, DIVERGENCE_S), (aircraft, DIVERGENCE_S + 60)
    assert base.loc[last_key, ["exit_nm", "destination_turn_deg", "since_speed_s"]].notna().all()
    assert base.loc[last_key, "neighbour_count"] == 1
    assert (base.loc[last_key, "action"], diverging.loc[last_key, "action"]) == ("level", "direct")
    changed_names = ["longitude_deg", "exit_nm", "destination_turn_deg", "neighbours"]
    assert (base.loc[later_key, changed_names] != diverging.loc[later_key, changed_names]).all()


def test_mode_is_c1_with_neighbour_within_250_s_before_resolution(selected_workspace):
    states = read_states(selected_workspace, BASE_DAY)
    cleared = states.loc["a00001"].rename(lambda at_s: at_s - PAIR_INTERVAL_S)
    # The flight enters the sector at 123 s, and its closest approach is at 603 s.
    assert (cleared.loc[:300, "mode"] == "C1").all()
    assert (cleared.loc[305:595, "mode"] == "C2").all()
    assert (cleared.loc[610:, "mode"] == "C0").all()
    label_names = ["action", "action_size", "next_action_s", "label_source"]
    assert list(cleared.loc[200, label_names]) == ["level", 2000, 102, "logged"]
    assert cleared.loc[400, "to_cleared_ft"] == 2000
    assert cleared.loc[200, "exit_nm"] == pytest.approx(75 + 30 - 197 / 8, abs=4)
    # The intruder has no clearance, and the clearance of a separated pair is routine.
    assert {*states.loc["b00001", "mode"]} == {*states.loc["a00003", "mode"]} == {"C0", "C2"}
    # The intruder of a separated pair is outside the sector until about 265 s.
    separated = states.loc["a00003"].rename(lambda at_s: at_s - 3 * PAIR_INTERVAL_S)
    assert list(separated.loc[[200, 300], "sector_mode"]) == ["C0", "C2"]
    assert set(states["sector_id"]) == {"MID"}


def test_inferred_manoeuvres_are_labels_but_not_features(selected_workspace):
    states = read_states(selected_workspace, UNLOGGED_DAY)
    assert set(states["label_source"]) == {"inferred"}
    assert {aircraft for aircraft, _ in states.query("mode == 'C1'").index} == {"a00001"}
    assert states.filter(regex="since_|to_cleared").isna().all(axis=None)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["reactions", "--from", "2021-01-01"], "2020-03-01 to 2020-03-07"),
        (["reactions", "--sector", "MIDDLE"], "no sector 'MIDDLE'"),
        (["reactions", "--clear", "--sector", "MID"], "--clear cannot be combined"),
        (["predict", "reactions"], "no trained model"),
        (["train", "reactions", "--tune"], "does not support --tune"),
    ],
)
def test_invalid_command_is_rejected(selected_workspace, arguments, message):
    with pytest.raises(SectorwiseError, match=message):
        run_command(selected_workspace, *arguments)


def test_clear_option_deletes_selection_and_states(selected_workspace, tmp_path):
    workspace = copy_workspace(selected_workspace, tmp_path / "copy")
    assert "No days are selected" in run_command(workspace, "reactions", "--clear")
    assert read_selected_days(workspace) == []
    assert run_query(workspace, "from features.reaction_states").empty


def test_training_rejects_too_few_reactions(selected_workspace, tmp_path):
    workspace = copy_workspace(selected_workspace, tmp_path / "copy")
    set_min_reactions(workspace, 500)
    with pytest.raises(SectorwiseError, match="need 500 flights with a reaction"):
        run_command(workspace, "train", "reactions")


def test_setting_without_reactions_is_skipped_and_reported(
    selected_workspace, tmp_path, monkeypatch
):
    workspace = copy_workspace(selected_workspace, tmp_path / "copy")
    with workspace.connect(write=True) as connection:
        connection.execute(
            "update features.reaction_states set sector_mode = 'C0' where sector_mode = 'C1'"
        )
    output = run_command(workspace, "train", "reactions")
    assert "sector-related models were skipped: they need 5 flights" in output
    assert "there are 0;" in output
    scores = run_query(workspace, "from results.reaction_scores")
    assert set(scores["setting"]) == {"sector-ignorant"}

    monkeypatch.setenv("SECTORWISE_WORKSPACE", str(workspace.path))
    page = AppTest.from_string(PAGE_SCRIPT, default_timeout=120).run()
    assert not page.exception
    assert any("models were skipped" in caption.value for caption in page.caption)


def test_training_stores_scores_with_intervals(trained_workspace):
    run = run_query(trained_workspace, "from results.runs").iloc[0]
    assert "logged clearances" in run["summary"]
    f1 = run_query(
        trained_workspace,
        """
        from results.metrics
        where metric = 'all_f1' and target = 'C1' and subgroup = 'sector-ignorant'
        """,
    ).set_index("model")
    assert f1.loc["xgboost", "value"] > f1.loc["closest_time", "value"] + 0.15
    assert f1["value"].between(f1["low"], f1["high"]).all()


def test_prediction_scores_each_remaining_state_once(trained_workspace, tmp_path):
    workspace = copy_workspace(trained_workspace, tmp_path / "copy")
    assert "Stored as run 2" in run_command(workspace, "predict", "reactions")
    assert "already has a prediction" in run_command(workspace, "predict", "reactions")

    provenance = run_query(workspace, "from results.runs")["provenance"]
    assert len(provenance) == 2 and provenance.str.contains("inferred").any()
    key_query = "select flight_id, state_at from {} order by all"
    pd.testing.assert_frame_equal(
        run_query(
            workspace,
            key_query.format("results.reaction_predictions where setting = 'sector-ignorant'"),
        ),
        run_query(workspace, key_query.format("features.reaction_states where mode != 'C0'")),
    )


def test_partial_day_is_built_on_request_and_has_no_f1(trained_workspace, tmp_path):
    workspace = copy_workspace(trained_workspace, tmp_path / "copy")
    run_command(workspace, "predict", "reactions")
    day = PARTIAL_DAY.date()
    assert day not in read_selected_days(workspace)
    assert str(day) in run_command(workspace, "reactions", "--from", str(day))
    assert len(read_selected_days(workspace)) == 4

    assert "no reaction" in run_command(workspace, "predict", "reactions")
    scores = run_query(workspace, "from results.reaction_scores where run_id = 3")
    assert set(scores["rows"]) == {"all"}


def test_documented_example_predicts_level_change(trained_workspace, monkeypatch):
    (source,) = re.findall(r"```python\n(.*?)```", DOCS_PATH.read_text("utf-8"), re.DOTALL)
    monkeypatch.setenv("SECTORWISE_WORKSPACE", str(trained_workspace.path))
    namespace = {}
    exec(source, namespace)

    # The example's first two flights match a training pair at 200 s. The third has no neighbour.
    reactions = namespace["reactions"]
    assert reactions.probability[0] > reactions.probability[1] > reactions.probability[2] == 0
    assert list(reactions.kind[[0, 2]]) == [3, 0]
    assert reactions.size[0] == pytest.approx(2000, rel=0.2)
    # Half the difference of two unit normals, because reports are two steps apart.
    speed_changes_kt = namespace["controller"].deviations.speed_kt
    assert speed_changes_kt.std() == pytest.approx(2**0.5 / 2, rel=0.25)
