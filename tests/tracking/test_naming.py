"""Rates are tested with scripted templates; cuts and crossings with real pixels."""

from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest

import sellion
from sellion.identity.recognisers import Calibration
from sellion.tracking.naming import Namer
from tests.identity.people import Scripted, portrait, scene

WIDTH = 64  # so that two random templates score 0, give or take 0.125


@pytest.fixture(scope="module")
def portraits(astronaut, grace_hopper):
    return portrait(astronaut), portrait(grace_hopper)


@pytest.fixture(scope="module")
def face(portraits):
    return sellion.analyze(portraits[0][::2, ::2])[0]


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def scripted(tmp_path, monkeypatch):
    recogniser = Scripted()
    monkeypatch.setattr("sellion.identity.gallery.load_recogniser", lambda _: recogniser)
    with sellion.Gallery(tmp_path / "g", "scripted") as gallery:
        yield gallery


@pytest.fixture
def people(scripted, face, random):
    """Ten people, called "0" to "9"."""
    people = random.standard_normal((10, WIDTH))
    for i, person in enumerate(people):
        scripted.enroll(str(i), replace(face, shape=person))
    return people


@pytest.fixture
def real(tmp_path, astronaut):
    with sellion.Gallery(tmp_path / "real") as gallery:
        gallery.enroll("Eileen", sellion.analyze(astronaut)[0])
        yield gallery


def follow(namer, frames, step_s=0.1):
    return [[f.name for f in namer.name_frame(faces, i * step_s)] for i, faces in enumerate(frames)]


def looks(face, person, random, count, noise=1.0):
    return [
        [replace(face, shape=person + noise * e)] for e in random.standard_normal((count, WIDTH))
    ]


@pytest.mark.parametrize("size", [1, 100])
def test_the_rate_holds_as_the_gallery_grows(scripted, face, random, size):
    for i, person in enumerate(random.standard_normal((size, WIDTH))):
        scripted.enroll(str(i), replace(face, shape=person))
    strangers = looks(face, 0, random, 2000)
    named = np.mean([scripted.identify(faces, far=0.1)[0].name is not None for faces in strangers])
    assert 0.06 < named < 0.12


def test_past_the_validated_size_it_errs_toward_no_name(scripted, face, people, random):
    def named():
        return sum(scripted.identify(faces, 0.3)[0].name is not None for faces in strangers)

    assert len(people) == 10
    strangers = looks(face, 0, random, 400)
    within = named()
    scripted.set_calibration(Calibration(0, 0.13, people=2))
    assert named() < within / 2


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_the_rate_holds_for_a_long_track(scripted, face, people, random, is_interrupted):
    named = 0
    for stranger in random.standard_normal((60, people.shape[1])):
        frames = looks(face, stranger, random, 100, noise=0.7)
        if is_interrupted:
            frames[::3] = [[]] * len(frames[::3])
        named += any(any(names) for names in follow(Namer(scripted, 0.1), frames, step_s=5))
    assert named <= 8


def test_evidence_adds_up_and_the_name_then_stays(scripted, face, people, random):
    weak = 0.62 * people[3] + 0.78 * random.standard_normal(WIDTH)
    frames = looks(face, weak, random, 300, noise=0.9)
    singly = [scripted.identify(faces)[0].name for faces in frames]
    names = [name for [name] in follow(Namer(scripted), frames)]
    assert [name for name, _ in groupby(names)] in (["3"], [None, "3"])
    assert names.count("3") > 280
    assert singly.count("3") < 200


def test_few_frames_reach_the_recogniser(scripted, face, people, random):
    before = scripted.recogniser.calls
    follow(Namer(scripted), looks(face, people[0], random, 900, 0.3), step_s=1 / 30)
    assert scripted.recogniser.calls - before < 25


def test_a_name_is_earned_again_after_a_gap(scripted, face, people, random):
    known, stranger = looks(face, people[0], random, 5, 0.3), looks(face, 0, random, 1)
    names = follow(Namer(scripted), [*known, [], *stranger, [], *known])
    assert names == [["0"]] * 5 + [[], [None], []] + [["0"]] * 5


def test_a_name_is_on_one_face_and_stays_with_it(scripted, face, people, random):
    twin = replace(face, id=1, box=face.box._replace(x=500))
    pairs = zip(*(looks(f, people[0], random, 60, 0.3) for f in (face, twin)), strict=True)
    frames = [a + b for a, b in pairs]
    [(names, _)] = groupby(follow(Namer(scripted), frames))
    assert set(names) == {"0", None}
    assert {f.name for f in scripted.identify(frames[0])} == {"0", None}


def test_forgetting_and_enrolling_take_effect_at_once(scripted, face, people, random):
    namer, [faces] = Namer(scripted), looks(face, people[0], random, 1, 0.3)
    assert namer.name_frame(faces, 0)[0].name == "0"
    scripted.forget("0")
    assert namer.name_frame(faces, 0.03)[0].name is None
    scripted.enroll("again", faces[0])
    assert namer.name_frame(faces, 0.06)[0].name == "again"


def test_a_profile_keeps_a_name_but_earns_none(scripted, face, people):
    front = replace(face, shape=people[0])
    side = replace(front, pose=sellion.HeadPose.from_angles(85, 0, 0, (0, 0, 500)))
    assert follow(Namer(scripted), [[side], [front], [side]], step_s=5) == [[None], ["0"], ["0"]]
    assert [scripted.identify([side], far)[0].name for far in (0.5, 1)] == [None, "0"]


def test_a_face_that_labels_rule_out_never_reaches_the_recogniser(scripted, face, people):
    near = replace(face, shape=people[0])
    far_off = replace(near, label=replace(face.label, position=(90.0, 90.0)))
    namer, before = Namer(scripted, hit_rate=0.95), scripted.recogniser.calls
    for [ruled_out] in namer.name_photo([far_off]), namer.name_frame([far_off], 0):
        assert (ruled_out.name, ruled_out.match_score) == (None, None)
    assert scripted.recogniser.calls == before
    assert namer.name_photo([near])[0].name == "0"


def test_a_name_does_not_cross_a_cut_between_like_shots(real, portraits):
    tracker = sellion.Tracker(gallery=real)
    shots = [0] * 40 + [1] * 8 + [0] * 20
    names = [[f.name for f in tracker.update(scene((portraits[i], 200))).faces] for i in shots]
    assert names[:48] == [["Eileen"]] * 40 + [[None]] * 8
    assert names[-1] == ["Eileen"]


@pytest.mark.parametrize("in_front", [0, 1])
@pytest.mark.parametrize("max_faces", [None, 1])
def test_a_name_does_not_pass_at_a_crossing(real, portraits, in_front, max_faces):
    tracker, seen = sellion.Tracker(gallery=real, max_faces=max_faces), []
    for step in range(70):
        placed = [(portraits[0], 130 + 2 * step), (portraits[1], 420 - 6 * step)]
        for face in tracker.update(scene(*placed[:: 1 if in_front else -1])).faces:
            nearest = min((0, 1), key=lambda i: abs(placed[i][1] + 100 - face.box.centre_px[0]))
            is_hidden = abs(placed[0][1] - placed[1][1]) < 40
            seen.append((in_front if is_hidden else nearest, face.name))
    assert (0, "Eileen") in seen
    assert (1, "Eileen") not in seen
