"""`sellion build`, `sellion evaluate labels` and `sellion evaluate expression`."""

import json

import pytest
from PIL import Image
from typer.testing import CliRunner

import sellion
from sellion.cli.app import app
from sellion.errors import InputError
from sellion.fitting.hypotheses import Prototypes
from sellion.head import HeadModel
from sellion.labels import ShapeMap

SMALL = "--map-size", "3", "--heads", "200", "--prototypes", "20", "--yaw", "30"
SURVEY = "dimension,mean_male_mm,sd_male_mm,mean_female_mm,sd_female_mm\nhead_breadth,160,5,154,5\n"


def run(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments])


@pytest.fixture
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("empty")


@pytest.fixture
def survey(folder):
    (folder / "survey.csv").write_text(SURVEY)
    return folder / "survey.csv"


def test_a_built_model_is_repeatable_and_labels_apart(survey, folder, astronaut):
    path, ids = folder / "mine.npz", set()
    for _ in range(2):
        assert run("build", survey, "-o", path, *SMALL).exit_code == 0
        model = HeadModel.load(path)
        ids.add(ShapeMap.of(model).model_id)
    assert len(ids) == 1
    assert abs(Prototypes.of(model).views_deg[:, 0]).max() <= 30
    with Image.open(folder / "mine.png") as sheet:
        assert sheet.getextrema()[0] < 100
    label = sellion.analyze(astronaut, head_model=path)[0].label
    assert {label.row, label.col} <= {0, 1, 2}
    with pytest.raises(InputError, match="different head models"):
        label.distance_to(sellion.analyze(astronaut)[0].label)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["survey.csv", "-o", "survey.csv"], "is the survey"),
        (["-o", "survey.csv"], "not a head model"),
        (["-o", "photo.npz"], "not drawn by sellion"),
        (["-o", "m.png"], "same file"),
        (["-o", "."], "folder"),
        (["missing.csv", "-o", "m.npz"], "missing.csv"),
        (["-o", "m.npz", "--map-size", "1"], "2 to 50"),
        (["-o", "m.npz", "--seed", "-1"], "seed"),
    ],
)
def test_build_refuses_and_loses_nothing(survey, monkeypatch, arguments, cause):
    monkeypatch.chdir(survey.parent)
    Image.new("L", (4, 4)).save("photo.png")
    before = {path: path.read_bytes() for path in survey.parent.iterdir()}
    result = run("build", *arguments)
    assert result.exit_code == 2
    assert cause in result.stderr
    assert {path: path.read_bytes() for path in survey.parent.iterdir()} == before


@pytest.fixture
def portraits(astronaut, grace_hopper):
    smiling = Image.fromarray(astronaut).crop((100, 0, 350, 250))
    return smiling, Image.fromarray(grace_hopper).crop((60, 0, 460, 440))


def test_evaluate_labels(portraits, folder):
    for name, portrait in zip("ab", portraits, strict=True):
        (folder / name).mkdir()
        for number in (1, 2):
            portrait.rotate(number).save(folder / name / f"{name}_{number:04}.jpg")
    Image.new("L", (99, 99)).save(folder / "a" / "a_0003.jpg")
    assert run("evaluate", "labels", folder, "-o", folder / "out").exit_code == 0
    figures = json.loads((folder / "out" / "labels.json").read_text())
    assert figures["labelled"] == 0.8
    assert figures["stability"] > 0.9 > figures["random_stability"]
    assert list(figures["by_map_size"]) == [str(size) for size in range(3, 26)]
    assert "Fig. 20" in (folder / "out" / "labels.html").read_text("utf-8")


def test_evaluate_expression_counts_a_missed_face_as_wrong(portraits, folder):
    for mood, portrait in (("happy", portraits[0]), ("neutral", Image.new("L", (99, 99)))):
        (folder / mood).mkdir()
        portrait.save(folder / mood / "1.jpg")
    figures = json.loads(run("evaluate", "expression", folder).stdout)["from_actions"]
    assert (figures["accuracy"], figures["accuracy_of_found"]) == (0.5, 1)


@pytest.mark.parametrize(("command", "figure"), [("labels", "labelled"), ("expression", "found")])
def test_an_unreadable_photo_is_named_and_counts_as_missed(portraits, folder, command, figure):
    for name, portrait in zip(("happy", "neutral"), portraits, strict=True):
        (folder / name).mkdir()
        for number in (1, 2):
            portrait.rotate(number).save(folder / name / f"{number}.jpg")
    (folder / "happy" / "0.jpg").write_bytes(b"cut")
    result = run("evaluate", command, folder)
    assert (result.exit_code, result.stderr.count("0.jpg")) == (1, 1)
    assert json.loads(result.stdout)[figure] == 0.8


@pytest.mark.parametrize("command", ["labels", "expression"])
def test_a_folder_without_the_set_is_named(command, folder):
    result = run("evaluate", command, folder)
    assert result.exit_code == 2
    assert result.stderr.startswith(f"sellion: {folder}")
