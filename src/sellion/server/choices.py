"""What a client may choose in a URL's query."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from sellion.geometry import AngleOrder
from sellion.jobs.outputs import ReferenceKind


class Query(BaseModel):
    """A misspelt parameter is refused, where ignoring it would give a wrong result."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Named(Query):
    filename: str | None = Field(
        default=None, max_length=1000, description="What to call the upload in rows and errors."
    )


class Choices(Query):
    """How to track, and what to add to the measurements."""

    focal_px: float | None = Field(default=None, gt=0, description="The focal length.")
    fov_deg: float | None = Field(
        default=None, gt=0, lt=180, description="Or the field of view across the longer side."
    )
    pupil_distance_mm: float | None = Field(
        default=None, description="A known one fixes the scale."
    )
    max_faces: int | None = Field(
        default=None, ge=1, le=10**6, description="Follow at most this many."
    )
    every_frame: bool = Field(default=False, description="Run the landmark network on every frame.")
    angles: AngleOrder = Field(default="pitch-first", description="The order of the angles.")
    relative_to: ReferenceKind = Field(
        default="camera",
        description="What they are measured from; neutral is each track's first pose.",
    )
    landmarks: Literal["anatomical", "aflw21", "ibug68", "mediapipe468", "five"] | None = Field(
        default=None, description="Add these points to each face, as lm_NAME_x and lm_NAME_y."
    )
    wireframe: bool = Field(default=False, description="Add the lines that an overlay draws.")
    mesh: bool = Field(default=False, description="Add each head's vertices.")
    csv: bool = Field(default=False, description="Add each frame's rows as CSV text.")
    rectified: bool = Field(default=False, description="Add each face from the front, at rest.")
    picture_px: int | None = Field(
        default=None,
        ge=16,
        le=4096,
        description="Add the upright picture, at most this long a side.",
    )
    image_format: Literal["png", "webp"] = Field(
        default="png", description="For those two: lossless PNG, or much smaller WebP."
    )
    images_every_s: float = Field(
        default=0, ge=0, description="Leave those two out of the frames in between."
    )


class PhotoChoices(Choices, Named):
    pass


class TrackChoices(PhotoChoices):
    format: Literal["frames", "csv"] = Field(
        default="frames",
        description="A stream of one JSON line for each frame, or the command's table.",
    )


class Person(Query):
    name: str = Field(description="The person's name.")


class Enrolment(Named, Person):
    pass


def describe(errors: Sequence[Any]) -> str:
    """Pydantic's errors as one line."""
    return "; ".join(
        f"{error['loc'][-1]}: "
        + ("no such parameter" if error["type"] == "extra_forbidden" else error["msg"])
        for error in errors
    )
