from dataclasses import replace

import pytest

import sellion


@pytest.fixture(scope="session")
def posed(astronaut):
    """Makes a face with a given id and pose, and a box at a given place."""
    [face] = sellion.analyze(astronaut)

    def posed(face_id=0, angles=(0, 0, 0), at_mm=(0, 0, 600), box=(0, 0, 100, 100), **order):
        pose = sellion.HeadPose.from_angles(*angles, at_mm, **order)
        return replace(face, id=face_id, pose=pose, box=sellion.Box(*box))

    return posed


@pytest.fixture(scope="session")
def video(posed):
    """Makes frames, ten a second, from the faces of each."""
    camera = posed().camera

    def video(faces_by_frame, source="v.mp4", start_s=0.0):
        for i, faces in enumerate(faces_by_frame):
            yield sellion.Frame(i, start_s + i / 10, tuple(faces), camera, source)

    return video
