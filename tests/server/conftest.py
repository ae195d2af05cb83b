import pytest

from tests.server.running import TOKEN, encoded, started


@pytest.fixture(scope="package")
def _server(tmp_path_factory):
    limits = "--max-upload-mb", 8, "--max-uploads", 3, "--max-streams", 2
    with started(tmp_path_factory.mktemp("temporary"), *limits) as server:
        yield server
        assert server.stop() == ""


@pytest.fixture
def server(_server):
    """With small limits. Every test must leave it with no work, no file and no one enrolled."""
    yield _server
    for person in _server.http.get("/api/people").json():
        _server.http.delete("/api/people", params={"name": person["name"]})
    _server.wait_until_idle()


@pytest.fixture(scope="package")
def gallery_path(tmp_path_factory):
    return tmp_path_factory.mktemp("gallery") / "people.sellion"


@pytest.fixture(scope="package")
def locked_server(tmp_path_factory, gallery_path):
    """With a token and a gallery file."""
    temporary = tmp_path_factory.mktemp("temporary")
    with started(temporary, "--gallery", gallery_path, token=TOKEN) as server:
        yield server
        assert server.stop() == ""  # so neither the token nor a name


@pytest.fixture(scope="session")
def photo(astronaut):
    return encoded(astronaut, quality=92)
