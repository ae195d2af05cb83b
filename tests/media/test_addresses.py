from urllib.parse import quote, unquote

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from sellion import InputError, LiveSource
from sellion.media.addresses import StreamAddress, hide_secrets

passwords = st.text("@/?#:=&% []\\'\"+üZq1", max_size=8).map(lambda odd: f"Zq{odd}qZ")


def login_of(url):
    """As FFmpeg reads it: up to the last @ before the first of /?#, decoded once."""
    rest = url.partition("://")[2]
    authority = rest[: min(rest.find(c) % (len(rest) + 1) for c in "/?#")]
    login, _, host = authority.rpartition("@")
    return unquote(login), host


@given(passwords)
def test_an_encoded_password_arrives_whole(password):
    address = StreamAddress.parse(f"rtsp://me:{quote(password, safe='')}@cam.test:8554/a/b")
    assert login_of(address.url) == (f"me:{password}", "cam.test:8554")
    assert address.name == "rtsp://cam.test:8554/a/b"


@given(passwords)
@example("Zq@q:1/qZ")
def test_a_password_typed_as_it_is_reaches_the_right_host_or_none(password):
    text = f"rtsp://me:{password}@cam.test/a"
    assert hide_secrets(f"{text}: no such file") == "rtsp://cam.test/a: no such file"
    try:
        address = StreamAddress.parse(text)
    except InputError as error:
        assert str(error).startswith("the stream's URL can be read in two ways")  # noqa: PT017
        return
    assert login_of(address.url) == (f"me:{unquote(password)}", "cam.test")
    assert address.name == "rtsp://cam.test/a"
    assert "Zq" not in repr(address)


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("RTSP://cam.test", "rtsp://cam.test"),
        ("rtsps://[::1]:322/one", "rtsps://[::1]:322/one"),
        ("rtsp://me:p@ss/w#rd?@cam.test/Channels/101", "rtsp://cam.test/Channels/101"),
        ("rtsp://cam.test/live?user=me&password=secret", "rtsp://cam.test/live"),
        ("rtsp://cam.test:554/live?pwd=top@secret", "rtsp://cam.test:554/live"),
        ("rtsp://me:secret@cam.test/live?token=top@secret", "rtsp://cam.test/live"),
        ("rtsp://cam.test/user=me_password=secret_channel=1.sdp", "rtsp://cam.test"),
        ("rtsp://cam.test/me:secret/main", "rtsp://cam.test"),
        ("rtsps://cam.test:7441/secret5nPr7RCmueGTKMP7?enableSrtp", "rtsps://cam.test:7441"),
        ("camera:2", "camera:2"),
    ],
)
def test_the_name_holds_no_secret(url, name):
    source = LiveSource(url)
    assert source.name == name
    assert "secret" not in repr(source) + repr(vars(source)) + hide_secrets(f"'{url}': a cause")


def test_the_password_may_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("SELLION_STREAM_PASSWORD", "a%41/@")
    assert login_of(StreamAddress.parse("rtsp://me@cam.test/").url)[0] == "me:a%41/@"
    assert StreamAddress.parse("rtsp://cam.test/").url == "rtsp://cam.test/"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("camera:", "its number"),
        ("camera:-1", "its number"),
        ("camera:700", "its number"),
        ("rtsp:/me:secret@cam.test", "starts with rtsp://"),
        ("rtsp://me:secret@", "no host"),
        ("rtsp://me:secret", "no host"),
        ("rtsp://me:secret@nvr/live@main", "two ways"),
        ("rtsp://me:top@secret/key=1@cam.test", "two ways"),
        ("rtsp://me:123/secret@cam.test/a", "two ways"),
        ("rtsp://me:secret@cam.test/a\r\nb", "one line"),
        (f"rtsp://me:{'secret' * 30}@cam.test", "127 bytes"),
    ],
)
def test_a_bad_name_is_refused_without_quoting_it(text, cause):
    with pytest.raises(InputError, match=cause) as raised:
        LiveSource(text)
    message = str(raised.value)
    assert "secret" not in message
    assert hide_secrets(message) == message
