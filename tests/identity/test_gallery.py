import io
import json
import os
import random
import sqlite3
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from PIL import Image

import sellion
from sellion import InputError
from sellion.identity.recognisers import Calibration, load_recogniser

# Frozen: every later release must open a file that was made by exactly this.
FORMAT_1 = """
PRAGMA application_id = 1936485486;
PRAGMA user_version = 1;
CREATE TABLE settings (key TEXT PRIMARY KEY, value NOT NULL);
CREATE TABLE people (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE);
CREATE TABLE faces (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
    placement TEXT NOT NULL,
    jpeg BLOB NOT NULL);
CREATE INDEX faces_by_person ON faces (person);
CREATE TABLE spaces (id INTEGER PRIMARY KEY AUTOINCREMENT, fingerprint TEXT NOT NULL UNIQUE);
CREATE TABLE templates (
    face INTEGER NOT NULL REFERENCES faces ON DELETE CASCADE,
    space INTEGER NOT NULL REFERENCES spaces ON DELETE CASCADE,
    vector BLOB,
    label BLOB,
    PRIMARY KEY (face, space));
INSERT INTO settings VALUES ('recogniser', 'embedded'), ('revision', 1);
INSERT INTO people VALUES (1, 'Eileen');
INSERT INTO spaces VALUES (1, 'an earlier recogniser and head model');
INSERT INTO templates VALUES (1, 1, x'7f000000', x'000000000000000000000000');
"""
ENROL_FOREVER = """
import itertools, sys, sellion
face, gallery = sellion.analyze(sys.argv[2])[0], sellion.Gallery(sys.argv[1])
for i in itertools.count():
    gallery.enroll(f"{sys.argv[3]} {i}", face)
    print(f"{sys.argv[3]} {i}", flush=True)
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "people #1?.sellion"


@pytest.fixture
def gallery(path, eileen):
    with sellion.Gallery(path) as gallery:
        gallery.enroll("Eileen", eileen)
        yield gallery


def names(gallery, *faces, far=0.001):
    return [gallery.identify([face], far)[0].name for face in faces]


def sql(path, query):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(query).fetchall()


def test_the_enrolled_are_named_and_a_stranger_is_not(gallery, astronaut, grace):
    [face] = sellion.analyze(astronaut[10:300, 380:60:-1] // 2, gallery=gallery)
    [stranger] = gallery.identify([grace])
    assert (face.name, stranger.name) == ("Eileen", None)
    assert stranger.match_score < face.match_score <= 1
    assert names(gallery, grace, far=1) == ["Eileen"]


def test_an_empty_gallery_names_no_one(path, eileen):
    with sellion.Gallery(path) as gallery:
        [face] = gallery.identify([eileen], far=1)
    assert (face.name, face.match_score) == (None, None)


def test_a_repeat_is_skipped_even_after_compression(gallery, astronaut, eileen, tmp_path):
    Image.fromarray(astronaut).save(tmp_path / "a.jpg", quality=95)
    assert not gallery.enroll("Eileen", eileen)
    assert not gallery.enroll(" Eileen ", sellion.analyze(tmp_path / "a.jpg")[0])
    assert gallery.enroll("Eileen", sellion.analyze(astronaut[::4, ::4])[0])
    assert gallery.people == {"Eileen": 2}


@pytest.mark.skipif(os.name != "posix", reason="modes are POSIX")
def test_it_is_one_file_that_only_its_owner_reads(gallery, path):
    assert gallery.people
    assert list(path.parent.iterdir()) == [path]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_forgetting_erases_the_bytes(gallery, path, eileen, grace):
    for i in range(60):
        gallery.enroll("Grace Hopper" if i == 20 else f"someone {i}", grace if i == 20 else eileen)
    [(jpeg, vector)] = sql(
        path, "SELECT jpeg, vector FROM faces JOIN templates ON face = id WHERE id = 22"
    )
    traces = [b"Grace", vector[:24], *(jpeg[i : i + 24] for i in range(1000, len(jpeg), 1500))]
    assert sum(trace in path.read_bytes() for trace in traces) >= len(traces) - 1
    assert names(gallery, grace) == ["Grace Hopper"]
    gallery.forget("Grace Hopper")
    assert not any(trace in path.read_bytes() for trace in traces)
    assert names(gallery, grace) == [None]
    assert len(gallery.people) == 60


def test_a_wrong_name_changes_nothing(gallery, grace):
    gallery.enroll("Grace", grace)
    with pytest.raises(InputError, match="no one is called 'Ada'"):
        gallery.forget("Grace", "Ada")
    with pytest.raises(InputError, match="called 'Grace' already"):
        gallery.rename("Eileen", "Grace")
    assert gallery.people == {"Eileen": 1, "Grace": 1}


@pytest.mark.parametrize("name", ["'); DROP TABLE people; --", "李 明", "007", "Zoe\u0308"])
def test_names_stay_text(gallery, eileen, name):
    gallery.rename("Eileen", name)
    assert names(gallery, eileen) == [name.replace("e\u0308", "ë")]
    gallery.forget(name)
    assert not gallery.people


@pytest.mark.parametrize("name", ["", " ", "a\0b", "a\x1b[0m", "caf\udce9", "x" * 201, 7])
def test_what_is_no_name_is_refused(gallery, eileen, name):
    with pytest.raises(InputError, match="name"):
        gallery.enroll(name, eileen)


def test_changes_by_another_process_are_seen(gallery, path, eileen, grace):
    assert names(gallery, eileen, grace) == ["Eileen", None]
    with sellion.Gallery(path) as other:
        other.enroll("Grace", grace)
        assert names(gallery, eileen, grace) == ["Eileen", "Grace"]
        other.forget("Eileen")
    assert names(gallery, eileen, grace) == [None, "Grace"]


def test_threads_may_share_it(gallery, eileen, grace):
    def work(i):
        gallery.enroll(f"Grace {i}", grace)
        return names(gallery, eileen)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(16))) == [["Eileen"]] * 16
    assert len(gallery.roster(eileen.head_model).index) == 17


def test_two_writers_that_are_killed_lose_nothing_committed(path, astronaut, eileen):
    Image.fromarray(astronaut).save(photo := path.with_name("a.png"))
    command = [sys.executable, "-c", ENROL_FOREVER, path, photo]
    writers = [subprocess.Popen([*command, w], stdout=subprocess.PIPE, text=True) for w in "ab"]
    try:
        committed = [writer.stdout.readline().strip() for writer in writers for _ in range(5)]
        time.sleep(random.Random(0).uniform(0, 0.1))
    finally:
        for writer in writers:
            writer.kill()
    committed += [line for writer in writers for line in writer.communicate()[0].splitlines()]
    with sellion.Gallery(path, create=False) as gallery:
        assert set(committed) <= set(gallery.people)
        assert len(gallery.roster(eileen.head_model).index) == len(gallery.people)
    assert sql(path, "PRAGMA integrity_check") == [("ok",)]


def test_format_1_opens_and_its_templates_are_made_again(path, astronaut, eileen, grace):
    Image.fromarray(astronaut[40:210, 150:300]).save(jpeg := io.BytesIO(), "JPEG", quality=92)
    five = [[53, 61], [97, 63], [75, 88], [51, 101], [95, 104]]
    placement = {"camera": [400, 400, 105.5, 215.5], "box": [27, 30, 96, 106], "five": five}
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(FORMAT_1)
        db.execute(
            "INSERT INTO faces VALUES (1, 1, ?, ?)", (json.dumps(placement), jpeg.getvalue())
        )
    with sellion.Gallery(path) as gallery:
        assert names(gallery, eileen, grace) == ["Eileen", None]
        assert gallery.enroll("Grace", grace)
    assert sql(path, "SELECT count(*) FROM templates WHERE space = 2") == [(2,)]


def test_a_newer_format_is_refused_untouched(gallery, path):
    gallery.close()
    sql(path, "PRAGMA user_version = 2")
    before = path.read_bytes()
    with pytest.raises(InputError, match="format 2 is newer"):
        sellion.Gallery(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("content", [b"x", b"name,photo\n" * 50, None])
def test_another_file_is_refused_untouched(path, content):
    if content:
        path.write_bytes(content)
    else:
        sql(path, "CREATE TABLE orders (id)")
    before = path.read_bytes()
    with pytest.raises(InputError, match="not a sellion gallery"):
        sellion.Gallery(path)
    assert path.read_bytes() == before


def test_a_cut_off_file_is_named(gallery, path, eileen):
    gallery.close()
    path.write_bytes(path.read_bytes()[:9000])
    with pytest.raises(InputError, match=r"people #1\?.sellion: .*malformed"):
        names(sellion.Gallery(path), eileen)


def test_another_head_model_gets_templates_of_its_own(gallery, path, astronaut, eileen):
    model = replace(eileen.head_model, mean_mm=eileen.head_model.mean_mm * (1.06, 1, 1))
    [face] = sellion.analyze(astronaut, head_model=model, gallery=gallery)
    assert face.name == "Eileen"
    assert sql(path, "SELECT count(DISTINCT vector) FROM templates") == [(2,)]


class Reversed:
    """The embedded recogniser's numbers in another order: as good, but not comparable."""

    spec, fingerprint, calibration = "reversed", "reversed 1", None

    def template(self, face):
        return np.ascontiguousarray(load_recogniser().template(face)[::-1])


def test_a_new_recogniser_recomputes_and_waits_for_its_calibration(
    gallery, path, eileen, grace, monkeypatch
):
    recognisers = {"embedded": load_recogniser(), "reversed": Reversed()}
    monkeypatch.setattr("sellion.identity.gallery.load_recogniser", recognisers.get)
    assert names(gallery, eileen) == ["Eileen"]
    with pytest.raises(InputError, match="uses the recogniser embedded, not reversed"):
        sellion.Gallery(path, "reversed")
    gallery.change_recogniser("reversed")
    with pytest.raises(InputError, match="calibrate"):
        names(gallery, eileen, far=1)
    gallery.set_calibration(Calibration(0, 0.12, 50))
    assert names(gallery, eileen, grace) == ["Eileen", None]


def test_a_path_is_no_gallery(path, astronaut):
    with pytest.raises(InputError, match=r"must be a sellion\.Gallery, not str"):
        sellion.analyze(astronaut, gallery=str(path))


@pytest.mark.parametrize("far", [0, -1, 1.5, float("nan")])
def test_a_rate_is_a_rate(gallery, eileen, far):
    with pytest.raises(InputError, match="false accept rate"):
        gallery.identify([eileen], far)


def test_a_forget_that_was_cut_short_is_finished_by_the_next_opening(path, eileen, monkeypatch):
    class WithoutRoom(sqlite3.Connection):
        def execute(self, query, *values):
            if query == "VACUUM":
                raise sqlite3.OperationalError("database or disk is full")
            return super().execute(query, *values)

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=WithoutRoom))
        with sellion.Gallery(path) as gallery:
            gallery.enroll("Eileen", eileen)
            with pytest.raises(InputError, match="full; they are forgotten, but traces"):
                gallery.forget("Eileen")
    size = path.stat().st_size
    with sellion.Gallery(path) as gallery:
        assert gallery.people == {}
    assert path.stat().st_size < size
