import ast
import json
import re

import papermill
import pytest
import yaml

from hodfc_utils.errors import InputError
from hodfc_utils.fields import as_list
from hodfc_utils.run.cli import main
from hodfc_utils.run.parameters import Parameters, names_in, own_parameters, read_study, validate
from hodfc_utils.run.project import packaged
from tests.run.commands import ROOT, contents


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("number", packaged())
def test_papermill_sees_each_parameter_with_the_models_default(number):
    seen = papermill.inspect_notebook(str(packaged()[number].path))
    defaults = {name: ast.literal_eval(found["default"]) for name, found in seen.items()}
    own = own_parameters(packaged()[number], defaults)
    assert {name: defaults[name] for name in defaults if name not in own} == {
        name: Parameters.model_fields[name].default for name in names_in(packaged()[number])
    }


def test_typed_text_becomes_values():
    parameters = validate(
        {"global_signal": "false", "band_hz": "[0.02, 0.08]", "patients": "EMCI, 1"}
    )
    assert parameters.global_signal is False
    assert (parameters.band_hz, parameters.patients) == ((0.02, 0.08), ["EMCI", "1"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_study_file_keeps_its_text_and_its_own_folder(tmp_path, encoding):
    study = tmp_path / "studies" / "mine.yml"
    study.parent.mkdir()
    (tmp_path / "a, b.csv").touch()
    lines = "dataset: ../数据", "participants: ../a, b.csv", "sites: [NO]", "exclude: [010]", "tr:"
    study.write_text("\r\n".join(lines), encoding=encoding, newline="")
    parameters = validate(read_study(study))
    assert parameters.dataset == str(tmp_path / "数据")
    assert parameters.participants == [str(tmp_path / "a, b.csv")]
    assert (parameters.sites, parameters.exclude, parameters.tr) == (["NO"], ["010"], None)


@pytest.mark.parametrize(
    ("text", "words"),
    [("seed: 1\nseed: 2", "more than once"), ("- seed", "name: value"), ("seed: [1", "not YAML")],
)
def test_a_bad_study_file_is_named(tmp_path, text, words):
    (tmp_path / "bad.yml").write_text(text)
    with pytest.raises(InputError, match=words):
        read_study(tmp_path / "bad.yml")


@pytest.mark.parametrize(
    "study", sorted((ROOT / "data/studies").glob("*.yml")), ids=lambda p: p.stem
)
def test_the_shipped_studies_are_valid(study):
    assert validate(read_study(study)) != Parameters()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("run -p windows_s 60", "Did you mean 'window_s'?"),
        ("run -p feature_fraction 40", "feature_fraction cannot be '40': it must be less than or"),
        ("run -p n_repeats 1.5 -p window_s nan", "window_s cannot be 'nan'"),
        ("run -p threshold_range 0.5", "two values"),
        ("run -p threshold_range 0.7,0.4", "[low, high]"),
        ("run -p dataset abide -p sites UCAL", "Did you mean 'UCLA'?"),
        ("run -p group_names MCI,CN", "do not have MCI"),
        ("run -p cv site", "two sites or more"),
        ("run -p scores MMSE", "columns of numbers are age, mean_fd, score"),
        ("run missing.yml", "no study file"),
        ("collect nowhere", "not a run's folder"),
    ],
)
def test_a_mistake_exits_with_2_and_its_cause(arguments, words, capsys):
    assert main(arguments.split()) == 2
    assert words in capsys.readouterr().err


def test_params_lists_everything(capsys):
    assert main(["params"]) == 0
    output = capsys.readouterr().out
    assert all(f"  {name}: " in output for name in Parameters.model_fields)


def test_init_copies_the_project_and_keeps_a_users_edits(tmp_path):
    assert main(["init", "mine"]) == main(["init", "mine"]) == 0
    assert len(list(tmp_path.glob("mine/notebooks/*.ipynb"))) == 24
    for page in (*tmp_path.glob("mine/notebooks/*"), *tmp_path.glob("mine/docs/*")):
        links = re.findall(r"\]\(([\w./-]+)[#)]", page.read_text(encoding="utf-8"))
        assert all((page.parent / link).exists() for link in links), page.name
    (tmp_path / "mine/data/studies/quick.yml").write_text("seed: 1")
    before = contents(tmp_path)
    assert main(["init", "mine"]) == 2
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "path",
    [r"D:\new\table.csv", r"C:\Users\a, b\x64", r"\\server\t", r"..\n.csv", r"old\table.xlsx"],
)
def test_a_windows_path_keeps_its_backslashes_in_any_quotes(tmp_path, path):
    for quoted in (f'"{path}"', f"'{path}'", json.dumps(path)):
        assert as_list(f'[{quoted}, "b"]') == [path, "b"]
        (tmp_path / "study.yml").write_text(f"exclude: [{quoted}]")
        assert read_study(tmp_path / "study.yml")["exclude"] == [path]


def test_the_escapes_of_a_yaml_writer_still_count(tmp_path):
    names = ["café.csv", "数据.csv", "C:\\café\\new.csv", "two\nlines"]
    (tmp_path / "study.yml").write_text(yaml.safe_dump({"exclude": names}))
    assert read_study(tmp_path / "study.yml")["exclude"] == names
