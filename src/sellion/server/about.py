"""The routes that describe this server and its head model."""

import io
from functools import lru_cache

from fastapi import APIRouter, Response
from PIL import Image
from pydantic import BaseModel, Field

from sellion import __version__
from sellion.draw.shape_map import draw_cells
from sellion.labels import ShapeMap
from sellion.server import schema
from sellion.server.service import Limits, Shared

router = APIRouter(prefix="/api", responses=schema.REFUSALS)

_MAP_PX = 1440


class Info(BaseModel):
    version: str
    saves_people: bool = Field(description="Whether people are kept in a file, or only in memory.")
    map_size: int = Field(description="The rows, and the columns, of the shape map.")
    uploads: int = Field(description="How many are in progress.")
    streams: int = Field(description="How many are open.")
    limits: Limits


@router.get("/info")
def info(service: Shared) -> Info:
    """The version, the limits and the load."""
    return Info(
        version=__version__,
        saves_people=service.gallery.is_on_disk,
        map_size=ShapeMap.of(service.head_model).size,
        uploads=service.uploads.taken,
        streams=service.streams.taken,
        limits=service.limits,
    )


@router.get("/triangles")
def triangles(service: Shared) -> list[list[int]]:
    """The corners of each triangle, as places in a face's vertices_mm. All heads share them."""
    corners: list[list[int]] = service.head_model.triangles.tolist()
    return corners


@router.get("/shape-map", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}})
def shape_map(service: Shared) -> Response:
    """A picture of each cell's head, at its label_row and label_col."""
    return Response(_map_jpeg(ShapeMap.of(service.head_model)), media_type="image/jpeg")


@lru_cache(1)
def _map_jpeg(cells: ShapeMap) -> bytes:
    file = io.BytesIO()
    Image.fromarray(draw_cells(cells, _MAP_PX // cells.size)).save(file, "JPEG", quality=85)
    return file.getvalue()
