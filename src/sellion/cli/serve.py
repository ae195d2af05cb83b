"""`sellion serve`. docs/serve.md is its manual."""

import os
from contextlib import ExitStack
from typing import Annotated

from typer import Option

from sellion.cli import options
from sellion.cli.running import command, run
from sellion.errors import require_extra

_EXTRA = ("fastapi", "python_multipart", "uvicorn", "websockets")


def serve(
    *,
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="0 takes any that is free.")
    ] = 8000,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Any address but loopback needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        Option(
            metavar="TEXT",
            help="What clients must present. Setting SELLION_TOKEN instead keeps it out of the "
            "list of processes.",
        ),
    ] = None,
    gallery: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Keep enrolled people here; it is made if it is new. Without it they are kept "
            "in memory until the server stops.",
        ),
    ] = None,
    recogniser: options.RecogniserSpec = None,
    far: options.Far = None,
    focal: options.Focal = None,
    fov: options.Fov = None,
    camera_file: options.CameraFile = None,
    max_upload_mb: Annotated[int, Option(metavar="MB", min=1, help="The largest upload.")] = 5000,
    max_uploads: Annotated[int, Option(metavar="N", min=1, help="The most uploads at once.")] = 32,
    max_streams: Annotated[
        int, Option(metavar="N", min=1, help="The most live streams at once.")
    ] = 32,
    models: options.Models = None,
    head_model: options.HeadModelPath = None,
    quiet: options.Quiet = False,
) -> None:
    """Serve a page for the browser, and an HTTP and WebSocket API."""
    with command(quiet=quiet) as console, ExitStack() as stack:
        for module in _EXTRA:
            require_extra(module, "serve", "The server")
        from sellion import server
        from sellion.head import HeadModel
        from sellion.jobs import Gallery

        if token is None:
            token = os.environ.get("SELLION_TOKEN") or None
        address = server.Address(host, port, token)
        camera, far = options.parse_camera(camera_file, focal, fov), options.parse_far(far)
        model = None if head_model is None else HeadModel.load(head_model)
        listener = stack.enter_context(address.listen())
        service = server.Service(
            camera,
            gallery=stack.enter_context(Gallery(gallery, recogniser)),
            far=far,
            models=models,
            head_model=model,
            limits=server.Limits(max_upload_mb, uploads=max_uploads, streams=max_streams),
        )
        run(lambda: server.warm_up(service), console)

        def announce(url: str) -> None:
            console.defer_signals()
            if not address.is_loopback:
                console.note("Nothing is encrypted, the token included: keep to a trusted network.")
            console.note(f"Serving at {url} until Ctrl-C; the API is described at {url}/docs")

        server.serve_forever(server.create_app(service, token), listener, service.limits, announce)
