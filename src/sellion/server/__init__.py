"""The HTTP and WebSocket API, and its page. docs/serve.md is the manual."""

from sellion.server.app import create_app
from sellion.server.listening import Address, serve_forever
from sellion.server.service import Limits, Service
from sellion.server.warm_up import warm_up

__all__ = ["Address", "Limits", "Service", "create_app", "serve_forever", "warm_up"]
