"""How a job reports to whoever waits for it."""

from typing import Protocol

from sellion.errors import InputError


class Watcher(Protocol):
    """Whoever waits for a job."""

    def on_error(self, error: InputError) -> None:
        """An input could not be read in full; the job goes on."""

    def on_frame(self, source: str, share_done: float) -> None:
        """A frame is about to be written. Until the first, no output has been touched."""

    @property
    def wants_stop(self) -> bool:
        """Asked between frames."""
