"""The job from stored records to stored results, checked against pgmpy and scikit-learn."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, log_loss
from streamlit.testing.v1 import AppTest

from ml.common.drivers import run_training
from ml.detection.evaluation import cross_validate_models
from ml.detection.export import get_file_stem
from ml.detection.storage import load_networks
from ml.detection.variables import POOLED_NETWORK, TARGET, VARIABLES
from tests.support.cli import run_command
from tests.support.detection import generate_records, write_records
from tests.support.workspaces import run_query
from warehouse.errors import SectorwiseError
from warehouse.settings.detection import DetectionSettings
from warehouse.store.migrations import SCRIPTS_DIRECTORY
from warehouse.store.runs import find_latest_model
from warehouse.store.workspace import Workspace

UNSAFE_SECTOR_ID = "../B <1>"
RECORDS = generate_records(3000, sectors=("A", UNSAFE_SECTOR_ID))
PLAN_VARIABLES = ["regulated_share", "median_delay_s", "delayed_share", "unplanned_share"]


@pytest.fixture(scope="module")
def trained_workspace(tmp_path_factory):
    """A shared, read-only workspace with one training run on `RECORDS`."""
    workspace = Workspace(tmp_path_factory.mktemp("detection")).create()
    write_records(workspace, RECORDS)
    run_training(workspace, "detection")
    return workspace


@pytest.fixture
def command_runner(monkeypatch):
    """A function that runs the command line without a build, and returns its output."""
    monkeypatch.setattr("warehouse.build.builder.is_built", lambda *_: True)
    return run_command


def render_detection_page():
    """Render the page. `AppTest` runs this function's source as a script."""
    from apps.dashboard.pages import detection

    detection.render_page()


def test_metrics_match_sklearn_and_beat_base_rate(trained_workspace):
    rows = run_query(trained_workspace, "from results.conflict_probabilities").merge(
        RECORDS[["first_flight_id", TARGET, "true_probability"]]
    )
    metrics = run_query(trained_workspace, "from results.metrics where model = 'network'")
    metrics = metrics.set_index("metric")
    assert len(rows) == len(RECORDS)
    for name, scorer in (("log_loss", log_loss), ("brier", brier_score_loss)):
        assert metrics["value"][name] == pytest.approx(scorer(rows[TARGET], rows["probability"]))
    gain = metrics.loc["log_loss_gain"]
    assert 0 < gain["low"] < gain["value"] < gain["high"]
    assert (rows["probability"] - rows["true_probability"]).abs().mean() < 0.05


def test_held_out_probabilities_ignore_labels_of_their_fold():
    records, folds = RECORDS[:900], np.arange(900) // 450
    flipped = records.assign(**{TARGET: np.where(folds, 1 - records[TARGET], records[TARGET])})
    before, after = (
        cross_validate_models(rows, folds, DetectionSettings(), 0).probabilities
        for rows in (records, flipped)
    )
    pd.testing.assert_frame_equal(before[450:], after[450:])
    assert (before[:450].mean() - after[:450].mean() > 0.3).all()


def test_occupancy_bands_match_observed_rates(trained_workspace):
    bands = run_query(
        trained_workspace,
        "from results.detection_checks where kind = 'occupancy' and model = 'network'",
    ).set_index("band")
    shares = RECORDS["occupancy"] / RECORDS.groupby("sector_id")["occupancy"].transform("max")
    band_records = RECORDS[shares.between(0.65, 0.75)]
    assert sorted(bands.index) == ["20%", "30%", "40%", "70%", "80%", "90%"]
    assert bands["record_count"]["70%"] == len(band_records)
    assert bands["observed"]["70%"] == pytest.approx(band_records[TARGET].mean())
    assert bands.eval("predicted_low < predicted < predicted_high").all()


def test_structure_learning_finds_planted_arc_and_skips_independent_inputs(trained_workspace):
    networks = load_networks(find_latest_model(trained_workspace, "detection")[1])
    parents = networks[POOLED_NETWORK].parents
    assert parents["entry_share"] == ("occupancy",)
    assert parents["entry_level_fl"] == parents["median_delay_s"] == ()


@pytest.mark.parametrize("suffix", ["xdsl", "bif"])
def test_exported_file_gives_stored_marginals_in_pgmpy(trained_workspace, suffix):
    from pgmpy.inference import VariableElimination
    from pgmpy.readwrite import BIFReader, XDSLReader

    directory = find_latest_model(trained_workspace, "detection")[1]
    path = directory / f"{get_file_stem(UNSAFE_SECTOR_ID)}.{suffix}"
    model = {"xdsl": XDSLReader, "bif": BIFReader}[suffix](str(path)).get_model()
    stored = run_query(
        trained_workspace, "from results.network_scenarios where scenario = 'undetected'"
    )
    stored = stored[stored["network"] == UNSAFE_SECTOR_ID]
    for name in ("occupancy", "workload", "performance"):
        marginal = VariableElimination(model).query([name], {TARGET: "no"}, show_progress=False)
        expected = stored.loc[stored["variable"] == name, "probability"]
        np.testing.assert_allclose(marginal.values, expected, atol=1e-6)


def test_predict_command_scores_new_records_from_stored_table(
    trained_workspace, command_runner, tmp_path
):
    workspace = Workspace(shutil.copytree(trained_workspace.path, tmp_path / "copy"))
    new_records = generate_records(40, seed=1, sectors=("A", "new"), first_day="2025-01-01")
    write_records(workspace, pd.concat([RECORDS, new_records]))
    assert "Scored 40 potential conflicts" in command_runner(workspace, "predict", "detection")
    rows = run_query(
        workspace,
        """
        select scored.*, tables.probability as table_probability
        from results.conflict_probabilities as scored
        inner join results.network_tables as tables using (network)
        where scored.run_id = 2 and state = 'yes' and given = format(
            'workload = {}, traffic_conditions = {}, performance = {}, unplanned_share = {}',
            workload, traffic_conditions, performance, unplanned_share
        )
        """,
    )
    assert rows["network"].value_counts().to_dict() == {"A": 20, POOLED_NETWORK: 20}
    assert rows["is_held_out"].all()
    np.testing.assert_allclose(rows["probability"], rows["table_probability"])
    assert "already has a probability" in command_runner(workspace, "predict", "detection")
    assert len(run_query(workspace, "from results.runs")) == 2


@pytest.mark.parametrize("cuts", ["fitted", "paper"])
def test_train_command_omits_and_reports_missing_variables(workspace, command_runner, cuts):
    (workspace.path / "sectorwise.toml").write_text(f"[detection]\ncuts = '{cuts}'\n")
    records = RECORDS[:60].assign(label_source="inferred", **dict.fromkeys(PLAN_VARIABLES, np.nan))
    records.loc[:3, [name for name in VARIABLES if name != TARGET]] = np.nan
    write_records(workspace, records)
    output = command_runner(workspace, "train", "detection")
    run_data = json.loads(run_query(workspace, "from results.runs")["data"][0])
    assert run_data["left_out"] == PLAN_VARIABLES
    assert "regulated flights, median delay" in output
    assert "does not mean that a controller missed a conflict" in output
    assert "Its data: inferred, simulated." in output
    assert run_query(workspace, "from results.conflict_probabilities")["probability"].count() == 60


@pytest.mark.parametrize(
    ("records", "message"),
    [(RECORDS[:5], "there are 5"), (RECORDS[:99].assign(**{TARGET: 0}), "nothing to learn")],
)
def test_training_rejects_too_few_or_only_negative_records(workspace, records, message):
    write_records(workspace, records)
    with pytest.raises(SectorwiseError, match=message):
        run_training(workspace, "detection")


def test_migration_moves_gain_interval_rows_into_columns(workspace):
    with workspace.connect(write=True) as connection:
        connection.execute("""
            insert into results.metrics (run_id, job, model, target, metric, value) values
                (1, 'detection', 'network', 'detected', 'brier', 0.5),
                (1, 'detection', 'network', 'detected', 'brier_gain', 2),
                (1, 'detection', 'network', 'detected', 'brier_gain_low', 1),
                (1, 'detection', 'network', 'detected', 'brier_gain_high', 3),
                (2, 'other', 'network', 'detected', 'brier_gain_low', 9)
        """)
        connection.execute((SCRIPTS_DIRECTORY / "format_2/detection_runs.sql").read_text())
        query = "select metric, value, low, high from results.metrics order by run_id, metric"
        rows = connection.execute(query).fetchall()
    assert rows == [
        ("brier", 0.5, None, None),
        ("brier_gain", 2, 1, 3),
        ("brier_gain_low", 9, None, None),
    ]


def test_page_conditions_on_selected_evidence(trained_workspace, monkeypatch):
    monkeypatch.setenv("SECTORWISE_WORKSPACE", str(trained_workspace.path))
    states = run_query(
        trained_workspace, f"from results.network_states where network = '{POOLED_NETWORK}'"
    )
    expected = states.set_index(["variable", "state"])["detection"]["workload", "high"]
    page = AppTest.from_function(render_detection_page, default_timeout=60).run()
    page.multiselect(key="evidence").select("Workload: high").run()
    assert not page.exception
    assert page.metric[-1].value == f"{expected:.1%}"
    assert any("network is significantly better" in text.value for text in page.markdown)


def test_browser_click_on_state_toggles_evidence(trained_workspace):
    # Imported here, because it imports Playwright and every page.
    from tests.support.browser import open_browser_page, serve_app, wait_until_rendered

    states = run_query(
        trained_workspace, f"from results.network_states where network = '{POOLED_NETWORK}'"
    ).set_index(["variable", "state"])
    expected_values = (
        states["detection"]["workload", "high"],
        states["probability"][TARGET, "yes"],
    )
    with serve_app(trained_workspace.path) as address, open_browser_page() as page:
        page.goto(f"{address}/detection")
        for expected in expected_values:
            wait_until_rendered(page, "Validation, over all sectors")
            chart = page.get_by_test_id("stVegaLiteChart")
            chart.get_by_label("Workload: high", exact=True).click()
            metric = page.get_by_test_id("stMetric").filter(has_text="Probability of detection")
            metric.get_by_text(f"{expected:.1%}", exact=True).wait_for()
        assert not page.get_by_test_id("stException").count()
