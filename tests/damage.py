"""Small damage to a good file, for the property tests of our parsers."""

from hypothesis import strategies as st

from sellion import InputError

_PIECES = [b"", b"0", b"-1", b"1e308", b"1e-320", b"9" * 5000, b"nan", b"\xff" * 4, "²".encode()]
_PIECES += [bytes([character]) for character in b'\0\n\t ,;"{}([']


def damaged(content, within=None):
    """`content` with a few places overwritten, all in its first `within` bytes if that is given."""
    piece = st.sampled_from(_PIECES) | st.binary(min_size=1, max_size=1)
    edit = st.tuples(st.integers(0, within or len(content)), st.none() | st.integers(0, 6), piece)

    def apply(edits):
        result = content
        for at, length, new in edits:
            result = result[:at] + new + result[at + (len(new) if length is None else length) :]
        return result

    return st.lists(edit, min_size=1, max_size=3).map(apply)


def read_or_refused(read, path):
    """What `read` gives, or None if it refused in one short line that names the file."""
    try:
        return read(path)
    except InputError as error:
        message = str(error)
    assert message.startswith(str(path))
    assert "\n" not in message
    assert len(message) < 1500
    return None
