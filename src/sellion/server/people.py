"""The routes that list, enrol and forget people."""

from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, HTTPException, Query, Request
from pydantic import BaseModel, Field

from sellion.identity.gallery import clean_name
from sellion.jobs.subjects import subject_faces
from sellion.server import schema
from sellion.server.choices import Enrolment, Person
from sellion.server.service import Shared
from sellion.server.uploads import Upload, received

router = APIRouter(prefix="/api/people", responses=schema.REFUSALS)


class Enrolled(BaseModel):
    name: str
    faces: int


class Added(BaseModel):
    name: str = Field(description="As it is stored.")
    added: int = Field(description="How many faces were new.")
    repeats: int = Field(description="How many the person had already.")


@router.get("")
def list_people(service: Shared) -> list[Enrolled]:
    """Everyone who is enrolled, in order of name."""
    return [Enrolled(name=name, faces=faces) for name, faces in service.gallery.people.items()]


@router.post("", openapi_extra=schema.UPLOAD)
async def enroll(request: Request, query: Annotated[Enrolment, Query()], service: Shared) -> Added:
    """Add a photo or a video of one person, who may be new."""
    name = clean_name(query.name)
    async with received(request, service, query.filename) as upload:
        return await to_thread.run_sync(_enroll, upload, name, limiter=service.enrolment_threads)


@router.delete("", status_code=204)
def forget(query: Annotated[Person, Query()], service: Shared) -> None:
    """Erase a person's name, crops and templates."""
    if (name := clean_name(query.name)) not in service.gallery.people:
        raise HTTPException(404, f"no one is called {name!r}")
    service.gallery.forget(name)


def _enroll(upload: Upload, name: str) -> Added:
    gallery = upload.service.gallery
    with upload.service.enrolling_tracker() as tracker:
        faces = subject_faces(
            upload.path, tracker, gallery.recogniser, gallery.calibration, upload.client_left.is_set
        )
    added = sum(gallery.enroll(name, face) for face in faces)
    return Added(name=name, added=added, repeats=len(faces) - added)
