"""One head's pose, sent to opentrack's "UDP over network" input."""

import logging
import math
import re
import socket
import struct
from typing import Self

from sellion.errors import InputError
from sellion.export.reference import Reference, RelativeTo
from sellion.geometry import Box
from sellion.tracking import Face, Frame

_DEFAULT_PORT = 4242
_WAIT_S = 2.0


class OpenTrack:
    """Sends one datagram for each frame that shows the user, who is the largest face at first.

    While the user is lost nothing is sent, and whoever was seen beside them never takes over.
    """

    def __init__(self, address: str, relative_to: RelativeTo = "camera") -> None:
        """`address` is `HOST:PORT`, or `HOST` for opentrack's port 4242."""
        match = re.fullmatch(r"\s*(?:\[([^]]+)\]|([\w.-]+))(?::([0-9]{1,5}))?\s*", address)
        port = int(match[3] or _DEFAULT_PORT) if match else 0
        if not match or not 0 < port < 65536 or (match[2] or "").isdigit():
            raise InputError(f"opentrack's address is HOST:PORT, as in 127.0.0.1:4242: {address!r}")
        self._name, self._reference = address, Reference(relative_to)
        try:
            places = socket.getaddrinfo(match[1] or match[2], port, type=socket.SOCK_DGRAM)
        except (OSError, UnicodeError):
            raise InputError(f"{address}: no host has this name") from None
        # "localhost" has two addresses, and IPv4 is the one that every receiver listens on.
        family, kind, _, _, place = min(places, key=lambda p: p[0] != socket.AF_INET)
        self._socket, self._place = socket.socket(family, kind), place
        self._socket.setblocking(False)
        self._has_warned = False
        self._forget()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._socket.close()

    def write(self, frame: Frame) -> None:
        poses, user = dict(self._reference.poses(frame)), self._find_user(frame)
        if user is None:
            return
        x_mm, y_mm, z_mm = user.pose.position_mm
        position_cm = x_mm / 10, -y_mm / 10, z_mm / 10
        datagram = struct.pack("<6d", *position_cm, *poses[user].as_angles("yaw-first"))
        try:
            self._socket.sendto(datagram, self._place)
        except OSError as error:  # the next pose replaces this one, and the network may come back
            if not self._has_warned:
                logging.getLogger("sellion").warning("%s: %s", self._name, error.strerror)
            self._has_warned = True

    def _forget(self) -> None:
        self._user_id, self._user_box, self._seen_s = -1, Box(0, 0, 1, 1), -math.inf
        self._bystanders: set[int] = set()

    def _find_user(self, frame: Frame) -> Face | None:
        if frame.index == 0:
            self._forget()
        user = next((face for face in frame.faces if face.id == self._user_id), None)
        if user is None:
            # The user comes back under a new id: in the same place, or else anywhere after a wait.
            has_waited = abs(frame.time_s - self._seen_s) > _WAIT_S
            new = [face for face in frame.faces if face.id not in self._bystanders]
            near = [face for face in new if face.box.intersection(self._user_box).area_px]
            user = max(near or new * has_waited, key=lambda face: face.box.area_px, default=None)
        if user is not None:
            self._user_id, self._user_box, self._seen_s = user.id, user.box, frame.time_s
            self._bystanders |= {face.id for face in frame.faces if face is not user}
        return user
