"""Host, Origin and the token. Every request here goes to a server that the tests started."""

import httpx2
import pytest
from websockets.exceptions import InvalidStatus

from tests.server.running import TOKEN


def handshake_status(server, **options):
    try:
        with server.live(**options):
            return 101
    except InvalidStatus as refusal:
        return refusal.response.status_code


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *[(host, 200) for host in ("localhost", "LocalHost:9000", "127.0.0.1:1", "[::1]:8000")],
        *[(host, 403) for host in ("site.example", "localhost.example", "127.0.0.1.example", "")],
        ("site.example@localhost", 403),
    ],
)
def test_only_loopback_names_are_answered(server, host, status):
    for path in ("/", "/api/people"):
        assert server.http.get(path, headers={"Host": host}).status_code == status


@pytest.mark.parametrize("origin", ["http://site.example", "null", "http://127.0.0.1:1"])
def test_other_sites_pages_are_kept_out(server, locked_server, photo, origin):
    for one in (server, locked_server):
        reply = one.http.post("/api/people?name=Eve", content=photo, headers={"Origin": origin})
        assert reply.status_code == 403
        assert one.http.get("/api/people").json() == []
    assert handshake_status(server, origin=origin) == 403
    assert handshake_status(server, origin=server.url) == 101


@pytest.mark.parametrize("given", [None, "Bearer", f"Bearer {TOKEN[:-1]}", f"Basic {TOKEN}", "é"])
def test_every_route_needs_the_token(locked_server, given):
    headers = {} if given is None else {"Authorization": given.encode()}
    with httpx2.Client(base_url=locked_server.url, headers=headers, trust_env=False) as stranger:
        routes = stranger.get("/openapi.json").json()["paths"]
        statuses = [stranger.request(m, path).status_code for path in routes for m in routes[path]]
    assert len(statuses) > 5
    assert set(statuses) == {401}


def test_a_stream_takes_the_token_in_a_header_or_a_subprotocol(locked_server):
    for token, status in ((TOKEN, 101), (TOKEN + "x", 401)):
        header = {"Authorization": f"Bearer {token}"}
        assert handshake_status(locked_server, additional_headers=header) == status
        offers = ["sellion", f"bearer.{token.encode().hex()}"]
        assert handshake_status(locked_server, subprotocols=offers) == status
    assert handshake_status(locked_server) == 401


def test_with_a_token_the_server_may_have_any_name(locked_server):
    headers = {"Host": "faces.example", "Origin": "https://faces.example"}
    assert locked_server.http.get("/api/people", headers=headers).status_code == 200
