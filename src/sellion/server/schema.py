"""The replies as OpenAPI describes them. They are built as plain dicts, which is faster."""

from typing import Any

from pydantic import BaseModel, Field, create_model

from sellion.export import RowLayout

_Line = tuple[float, float, float, float]


class Refusal(BaseModel):
    error: str = Field(description="The cause, in one line.")


class Wireframe(BaseModel):
    """The lines on the camera's side of the head, each as x1, y1, x2, y2."""

    net_px: list[_Line]
    features_px: list[_Line] = Field(description="Brows, eyes, nose and lips.")
    axes_px: list[_Line] = Field(description="From the sellion along x, along y and forward.")


def _measurements() -> dict[str, Any]:
    fields: dict[str, Any] = {"face_id": int}
    always = RowLayout().columns
    for column in RowLayout(names=True).columns:
        kind = {None: str, 0: int}.get(column.decimals, float)
        fields[column.name] = (
            kind | None if column.is_optional else kind,
            ... if column in always else Field(None, description="With a gallery."),
        )
    return fields


Face = create_model(
    "Face",
    __doc__="The measurements are the columns of the command's table, under the same names.",
    **_measurements(),
    wireframe=(Wireframe | None, Field(None, description="With wireframe.")),
    vertices_mm=(
        list[tuple[float, float, float]] | None,
        Field(None, description="With mesh: in the camera frame. /api/triangles joins them."),
    ),
    rectified=(
        str | None,
        Field(None, description="With rectified: a data URL, opaque where the camera saw it."),
    ),
)


class Frame(BaseModel):
    """The faces of a photo, or of one frame of a video or a live stream."""

    frame: int = Field(description="From 0.")
    time_s: float
    width_px: int
    height_px: int
    faces: list[Face]  # type: ignore[valid-type]
    expected_frames: int | None = Field(
        None, description="In a video's first frame: about how many there are, if that is known."
    )
    picture: str | None = Field(None, description="With picture_px: a data URL.")
    csv: str | None = Field(None, description="With csv. The first frame's has the header.")


REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Refusal, "description": "A refusal that names its cause."}
}

_FILE = {"type": "string", "format": "binary"}
UPLOAD = {
    "requestBody": {
        "required": True,
        "description": "The file itself, or a form with one file.",
        "content": {
            "application/octet-stream": {"schema": _FILE},
            "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _FILE}}},
        },
    }
}
