"""Every method, trained once and scored on a test site and on new people."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest

import hodfc_utils as hodfc
from hodfc_utils.report import Question
from tests.run.commands import call, rerun_steps, write_method, write_study
from tests.verdicts import prose_of

pytestmark = pytest.mark.xdist_group("outsiders")
STUDY = {"methods": "all", "test_sites": "B", "figure_formats": ["png"], "dhofc_clusters": 12}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("outsiders")
    write_study(home, others=["AD", "no group"], scores=["=mmse"], **STUDY)
    write_method(home)
    call("hodfc", "run", "study.yml", "--out", "run", cwd=home)
    return home


def decisions(run):
    results = hodfc.Results(run)
    rows = pd.concat(results.table(name) for name in results.tables if "predictions" in name)
    return rows.set_index(["participant_id", "method", "protocol"])["decision"].sort_index()


def test_each_new_person_gets_each_methods_decision(home):
    results = hodfc.Results(home / "run")
    others, methods = results.table("others"), results.table("comparison")["method"].unique()
    assert (len(methods), len(others)) == (15, 3 * 15)
    assert others["decision"].notna().all()
    people = others.drop_duplicates("participant_id")[["label", "new_site"]].to_numpy().tolist()
    assert people == [["AD", False], ["AD", True], ["no group", True]]
    assert (
        "could not score 1 new person, because their scan was too short"
        in results.report.read_text(encoding="utf-8")
    )


def test_the_report_names_the_sites_and_speaks_of_no_folds(home):
    prose = prose_of(home / "run", Question.CHANGE)
    assert "24 people of the sites @C and A, and tested on the 12 people of the site B" in prose
    assert not re.search(r"out-of-fold|over folds|same folds|from site", prose)


def test_the_states_are_saved_as_tables(home):
    results = hodfc.Results(home / "run")
    paths = results.table("state_sequences").set_index("participant_id")["state"]
    features = results.table("state_features").set_index("participant_id")
    assert features["transitions"]["person000"] == np.count_nonzero(np.diff(paths["person000"]))
    controls = [f"person{n:03d}" for n in (*range(0, 12, 2), *range(24, 36, 2))]
    steps = np.hstack([[paths[name][:-1], paths[name][1:]] for name in controls])
    expected = pd.crosstab(*steps, normalize="index").stack()
    found = results.table("state_transitions").set_index(["group", "from_state", "to_state"])
    np.testing.assert_allclose(found["probability"]["CN"][expected.index], expected)
    assert results.table("state_centres").shape == (66, 2 + 5)


def test_every_table_agrees_on_who_cannot_fill_the_windows(home):
    def account(run):
        results, last = hodfc.Results(run), "participant_id == 'person039'"
        page = results.report.read_text(encoding="utf-8")
        assert (page.count("We analysed"), page.count('id="table-exclusions"')) == (1, 1)
        return (
            results.table("subjects").query(last)["included"].item(),
            results.table("scans").query(last)["used"].item(),
            "short scan" not in set(results.table("exclusions")["reason"]),
            "1 person because their scan was too short"
            not in page[page.index('id="methods"') :].partition("</p>")[0],
        )

    assert account(home / "run") == (False,) * 4
    shutil.copytree(home / "run", home / "fewer")
    # Any scan of 110 to 139 volumes holds four of these windows.
    windows = "-p", "window_s", "60", "-p", "step_s", "90"
    output = call(
        "hodfc", "run", "study.yml", "--out", "fewer", "--until", "02", *windows, cwd=home
    )
    assert (rerun_steps(output), account(home / "fewer")) == (["02"], (True,) * 4)


def test_the_report_gives_each_methods_row_once(home):
    page = (home / "run/report.html").read_text(encoding="utf-8")
    assert ('"table-table10_methods"' in page, '"table-classification"' in page) == (True, False)


def test_scores_are_of_those_who_have_them(home):
    scores = hodfc.Results(home / "run").table("scores").set_index("measure")
    assert (len(scores), scores["n"]["density"], scores["n"]["states"]) == (9 + 11 + 15, 21, 12)


def test_no_label_or_scan_of_an_outsider_changes_anothers_decision(home):
    """Site B's labels are turned round, and one of its scans is replaced by a new person's."""
    other = home / "other"
    write_study(other, **STUDY)
    people = pd.read_csv(other / "people.csv")
    is_tested = (people["site"] == "B") & people["group"].isin(["MCI", "CN"])
    people.loc[is_tested, "group"] = people["group"].map({"MCI": "CN", "CN": "MCI"})
    people.to_csv(other / "people.csv", index=False)
    shutil.move(other / "scans/person037.txt", other / "scans/person012.txt")
    call("hodfc", "run", other / "study.yml", "--out", other / "run", "--until", "11", cwd=home)

    before, after = decisions(home / "run"), decisions(other / "run")
    assert set(before.index.levels[0]) == {f"person{n:03d}" for n in range(12, 24)}
    np.testing.assert_allclose(after.drop("person012"), before.drop("person012"), atol=1e-9)
    as_new = hodfc.Results(home / "run").table("others").query("participant_id == 'person037'")
    as_tested = after["person012"][:, "nested"][as_new["method"]]
    np.testing.assert_allclose(as_tested, as_new["decision"], atol=1e-9)
    for name in ("threshold_search", "table07_gnc_hodfc_group_tests", "states_group_tests"):
        first, second = ((run / f"run/tables/{name}.csv").read_bytes() for run in (home, other))
        assert first == second


def test_a_method_that_the_scans_do_not_allow_is_left_out_and_the_next_leads(home):
    shutil.copytree(home / "run", home / "short")
    changes = ("-p", "methods", "[states, regional_hodfc]", "-p", "states_step_s", "100")
    call("hodfc", "run", "study.yml", "--out", "short", "--until", "11", *changes, cwd=home)
    results = hodfc.Results(home / "short")
    table = results.table("comparison").drop_duplicates("method").set_index("method")
    assert (
        table["left_out"]["states"] == "the shortest scan holds 4 of its windows, and it needs 10"
    )
    assert table["balanced_accuracy"].isna().to_dict() == {"regional_hodfc": False, "states": True}
    page = results.report.read_text(encoding="utf-8")
    assert all(words in page for words in ("<h1>Regional HodFC", "States is left out: the short"))
    assert "predictions_states" not in results.tables
