"""Every notebook through papermill, on the simulated cohort, at reduced repeats."""

import json
import re

import nbformat
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import yaml
from openpyxl import load_workbook
from PIL import Image
from sklearn.metrics import balanced_accuracy_score

from hodfc_utils.cohort.load import load_cohort
from hodfc_utils.cohort.parameters import CohortParameters
from hodfc_utils.evaluation.strata import make_design, scoring_weights
from hodfc_utils.method.fast.graph_features import COLUMNS as FEATURES
from hodfc_utils.report.page import Question
from tests.run.commands import FEW, call, rerun_steps
from tests.verdicts import prose_of

pytestmark = pytest.mark.xdist_group("simulated")
FURTHER_SCANS = Question.NEW_PEOPLE, Question.ALL_GROUPS, Question.CHANGE


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    home = tmp_path_factory.mktemp("simulated")
    (home / "few.yml").write_text(yaml.safe_dump(FEW))
    # A user's own python3 kernel, which the runner must not pick.
    (home / "kernels" / "python3").mkdir(parents=True)
    (home / "kernels" / "python3" / "kernel.json").write_text('{"argv": ["false"]}')
    output = call("hodfc", "run", "few.yml", cwd=home, JUPYTER_PATH=str(home), HODFC_JOBS="2")
    assert len(rerun_steps(output)) == 20
    return home / "data" / "runs" / "few"


def test_all_of_the_papers_figures_and_tables_are_written(run):
    for kind in ("png", "pdf"):
        assert sorted(int(p.name[3:5]) for p in run.glob(f"figures/fig*.{kind}")) == [*range(1, 18)]
    for kind in ("csv", "tex"):
        assert sorted(int(p.name[5:7]) for p in run.glob(f"tables/table*.{kind}")) == [
            *range(1, 11)
        ]
    assert Image.open(run / "figures/fig09_group_hodfc.png").info["dpi"][0] == pytest.approx(
        300, 1e-3
    )
    assert b"/FontFile2" in (run / "figures/fig09_group_hodfc.pdf").read_bytes(), "text stays text"
    assert r"\label{tab:chance}" in (run / "tables/chance.tex").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("subjects", ["participant_id", "group", "included", "reason"]),
        ("threshold_search", ["threshold", "relief"]),
        ("graph_features", ["participant_id", "group", *FEATURES]),
        (
            "table07_gnc_hodfc_group_tests",
            ["feature", "t", "p_paper", "p_permutation", "p_familywise"],
        ),
        ("classification", ["method", "protocol", "balanced_accuracy", "ci_low", "ci_high", "auc"]),
        ("chance", ["method", "balanced_accuracy", "p", "p_holm"]),
        ("connections", ["region_1", "region_2", "t", "p_fdr", "p_familywise"]),
        ("reliability", ["measure", "r", "ci_low", "ci_high"]),
        ("dynamics", ["mean_hodfc", "in_surrogates", "p"]),
        ("comparison", ["method", "protocol", "accuracy", "sensitivity", "specificity"]),
    ],
)
def test_the_documented_columns_are_there(run, name, columns):
    assert set(columns) <= set(pd.read_csv(run / "tables" / f"{name}.csv"))


def test_the_scores_follow_from_the_predictions(run):
    predictions = pd.concat(map(pd.read_csv, run.glob("tables/predictions*.csv")))
    predictions["truth"] = predictions["group"] == "patient"
    people = pd.read_csv(run / "tables/subjects.csv").query("included")
    square = (people["age"] - people["age"].mean()) ** 2
    covariates = np.column_stack(
        [people["age"], square, people["sex"] == "male", np.log(people["mean_fd"])]
    )
    weights = scoring_weights(
        make_design((people["group"] == "patient").to_numpy(int), None, covariates)
    )
    weight_of = pd.Series(weights, people["participant_id"])

    def score(rows, weights=None):
        return balanced_accuracy_score(rows["truth"], rows["decision"] > 0, sample_weight=weights)

    paper, nested = (predictions[predictions["protocol"] == p] for p in ("paper", "nested"))
    by_fold = paper.groupby(["method", "protocol", "repeat", "fold"]).apply(score).droplevel("fold")
    by_repeat = nested.groupby(["method", "protocol", "repeat"]).apply(
        lambda rows: score(rows, weight_of[rows["participant_id"]])
    )
    expected = pd.concat([by_fold, by_repeat]).groupby(["method", "protocol"]).mean()
    scores = pd.read_csv(run / "tables/comparison.csv", index_col=["method", "protocol"])
    assert len(expected) == 16
    np.testing.assert_allclose(scores["balanced_accuracy"][expected.index], expected)


def test_the_sensitivity_analysis_holds_the_runs_own_result_and_what_could_not_run(run):
    table = pd.read_csv(run / "tables/sensitivity.csv")
    rows = pd.read_csv(run / "tables/predictions.csv")
    rows = rows.query("method == 'gnc_hodfc' and protocol == 'nested' and repeat == 0")
    own = np.mean((rows["decision"] > 0) == (rows["group"] == "patient"))
    assert table["accuracy"][table["own"]].tolist() == [pytest.approx(own)]
    assert (
        table["problem"][table["window_s"] == 330].str.contains("too short").tolist() == [True] * 2
    )


def test_every_table_says_simulated(run):
    for path in run.glob("tables/*"):
        text = path.name + path.read_text(encoding="utf-8")
        assert "simulated" in text.lower() or text.count("\n") == 1, path.name


def test_the_report_answers_every_question_and_needs_no_other_file(run):
    page = (run / "report.html").read_text(encoding="utf-8")
    prose = prose_of(run, Question.STATES, Question.SCORES, *FURTHER_SCANS)
    assert "edited" not in re.sub(r"base64,[^\"]*", "", page)
    opening = page[page.index('id="summary"') : page.index('id="contents"')]
    for words in ("80 people", "are simulated", "sex and head motion", "chance", "(GNC-HodFC)"):
        assert words in opening
    assert (opening.count("<img"), "MCI" in opening) == (1, False)
    assert "no verdict on what kind" in prose, "there are three surrogates"
    assert "The halves give no verdict" in prose
    assert ("sim-0" in page, "tables/subjects.csv" in page) == (False, True)
    assert "11 windows. They cover 100% of the scans" in page[: page.index('id="question-2"')]
    assert "shorter than the slowest wave" in page
    ids, links = (re.findall(rf' {name}="([^"]*)', page) for name in ("id", "href"))
    assert len(set(ids)) == len(ids)
    assert all(link[1:] in ids or link.startswith("https://doi.org/10.") for link in links)
    assert set(re.findall(r'src="(.)', page)) == {"d"}
    assert page.count("<img") == len(list(run.glob("figures/*.png")))
    assert str(run.parents[2]) not in page


def test_every_work_that_the_methods_text_cites_is_listed_and_no_other(run):
    page = (run / "report.html").read_text(encoding="utf-8")
    text, listed = page[page.index('id="methods"') : page.index('id="paper"')].split("References")
    citation = r"([A-Z][\w-]+)(?: et al\.| and \w+)?(?:, | \()(?:19|20)\d\d"
    assert set(re.findall(citation, text)) == set(re.findall(r"<li>(\S+)", listed))
    assert all(
        words in text
        for words in ("AAL atlas", "11 rectangular", "4 people because they moved", "node entropy")
    )


def test_the_workbook_holds_the_reports_tables_with_numbers_as_numbers(run):
    page, book = (
        (run / "report.html").read_text(encoding="utf-8"),
        load_workbook(run / "tables.xlsx"),
    )
    assert book.sheetnames[1:] == re.findall(r'<b><a href="#table-[^>]*>([^<]*)', page)
    label = next(row[0] for row in book["Contents"].values if row[1] == "table10_methods")
    _, _, header, *rows = book[label].values
    sheet = book[label]
    assert [cell.alignment.horizontal for cell in sheet[3][:2]] == ["left", "right"]
    assert sheet["A1"].alignment.wrap_text and sheet.freeze_panes == "B4"
    links = [cell.hyperlink.location for cell in book["Contents"]["A"]]
    assert links == [f"'{name}'!A1" for name in book.sheetnames[1:]]
    nested = pd.read_csv(run / "tables/comparison.csv").query("protocol == 'nested'")
    assert header[:2] == ("Method", "Balanced accuracy (%)")
    np.testing.assert_allclose(
        [row[1] for row in rows], 100 * nested["balanced_accuracy"], atol=0.051
    )


def test_the_papers_numbers_stand_beside_this_runs(run):
    beside = pd.read_csv(run / "tables/paper_comparison.csv", index_col="claim")
    scores = pd.read_csv(run / "tables/comparison.csv", index_col=[0, 1])["balanced_accuracy"]
    ours = [0.705, scores["gnc_hodfc", "paper"], scores["gnc_hodfc", "nested"]]
    assert beside.loc["Accuracy of GNC-HodFC"].iloc[:3].tolist() == pytest.approx(ours)
    tests = pd.read_csv(run / "tables/table07_gnc_hodfc_group_tests.csv")
    counts = [9, *(tests[["p_paper", "p_familywise"]] <= 0.05).sum()]
    assert beside.loc["Features of GNC-HodFC that differ"].iloc[:3].tolist() == counts
    assert "g_low" not in tests, "it would ignore the search for the threshold"


def test_brainnet_viewer_gets_a_line_for_each_region(run):
    nodes = [line.split() for line in (run / "tables/connections_simulated.node").open()]
    assert nodes[0][:3] + nodes[0][5:] == ["-39.6", "-5.7", "50.9", "Precentral_L"]
    edges = np.loadtxt(run / "tables/connections_simulated.edge")
    assert np.count_nonzero(edges, axis=1).tolist() == [int(node[4]) for node in nodes]


def test_reliability_is_that_of_the_scans_halves(run):
    cohort, people = (
        load_cohort(CohortParameters()),
        pd.read_csv(run / "tables/subjects.csv").query("included"),
    )
    given = [
        np.ones(80),
        cohort.labels,
        people["age"],
        people["age"] ** 2,
        people["sex"] == "male",
        np.log(people["mean_fd"]),
    ]

    def mean_hodfc(half):
        pairs = np.triu_indices(116, 1)
        windows = [np.corrcoef(half[start : start + 30].T)[pairs] for start in (0, 10, 20, 30)]
        return np.corrcoef(windows)[np.triu_indices(4, 1)].mean()

    values = np.array([[mean_hodfc(scan[:65]), mean_hodfc(scan[65:])] for scan in cohort.series])
    left = [sm.OLS(half, np.column_stack(given).astype(float)).fit().resid for half in values.T]
    table = pd.read_csv(run / "tables/reliability.csv", index_col="measure")
    assert table["r"]["mean_hodfc"] == pytest.approx(np.corrcoef(left)[0, 1])


def test_the_executed_notebooks_show_no_warning(run):
    for path in run.glob("notebooks/*.ipynb"):
        outputs = [o for cell in nbformat.read(path, 4).cells for o in cell.get("outputs", [])]
        assert not [o.text for o in outputs if o.output_type == "stream"], path.name


def test_a_step_that_uses_no_windows_does_not_depend_on_them(run):
    steps = json.loads((run / "run.json").read_bytes())["steps"]
    assert "window_s" in steps["10"]["earlier_choices"]["02"]
    assert "02" not in steps["08"]["earlier_choices"]


def test_the_same_command_does_nothing_again(run):
    assert "Every step is unchanged" in call("hodfc", "run", "few.yml", cwd=run.parents[2])
