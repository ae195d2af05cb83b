"""Enrolling, listing and forgetting."""

import numpy as np
import pytest

import sellion
from tests.server.running import CLIP, encoded


def name_in(server, photo):
    return server.http.post("/api/analyze", content=photo).json()["faces"][0].get("name")


@pytest.mark.parametrize("name", ["Zoë O'Neil", "../a?b&c=%2F", "<b>x</b>"])
def test_a_person_is_named_until_forgotten(server, photo, grace_hopper, name):
    query = {"name": name}
    added = [server.http.post("/api/people", params=query, content=photo).json() for _ in range(2)]
    assert added == [query | {"added": 1, "repeats": 0}, query | {"added": 0, "repeats": 1}]
    assert server.http.get("/api/people").json() == [{"name": name, "faces": 1}]
    assert (name_in(server, photo), name_in(server, encoded(grace_hopper))) == (name, None)
    assert not list(server.temporary.iterdir())
    assert server.http.delete("/api/people", params=query).status_code == 204
    assert (server.http.get("/api/people").json(), name_in(server, photo)) == ([], None)
    assert server.http.delete("/api/people", params=query).status_code == 404


def test_an_unclear_subject_or_name_is_refused(server, photo, astronaut):
    head = astronaut[:240, 100:340]
    for query, content, cause in [
        ("name=Ada", encoded(astronaut[300:]), "no face"),
        ("name=Ada", encoded(np.hstack([head, head])), "unclear which"),
        ("name=%20", photo, "a name has"),
        ("", photo, "name"),
    ]:
        reply = server.http.post(f"/api/people?{query}", content=content)
        assert reply.status_code == 422
        assert cause in reply.json()["error"]
    assert server.http.get("/api/people").json() == []


def test_people_are_saved_only_with_a_gallery_file(server, locked_server, gallery_path):
    assert not server.http.get("/api/info").json()["saves_people"]
    assert locked_server.http.get("/api/info").json()["saves_people"]
    added = locked_server.http.post("/api/people?name=Eileen", content=CLIP.read_bytes()).json()
    with sellion.Gallery(gallery_path, create=False) as gallery:
        assert gallery.people == {"Eileen": added["added"]}
        locked_server.http.delete("/api/people?name=Eileen")
        assert gallery.people == {}
