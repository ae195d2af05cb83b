import numpy as np
import pytest
import trimesh
from PIL import Image

import sellion
from sellion.export import write_mesh, write_rectified


@pytest.fixture(scope="module")
def face(astronaut):
    return sellion.analyze(astronaut)[0]


@pytest.mark.parametrize("colour", [True, False])
def test_a_rectified_face_keeps_its_pixels_and_mask(tmp_path, face, colour):
    rectified = face.rectified((40, 42), colour=colour)
    write_rectified(rectified, tmp_path / "a.png", alpha=True)
    write_rectified(rectified, tmp_path / "b.png", mask_path=tmp_path / "mask.png")
    a, b, mask = (np.asarray(Image.open(tmp_path / f"{name}.png")) for name in ("a", "b", "mask"))
    assert np.array_equal(b, rectified.pixels)
    assert np.array_equal(mask == 255, rectified.visible)
    assert np.array_equal(a, np.dstack([b, mask]))


def test_obj_is_the_mesh_in_millimetres(tmp_path, face):
    write_mesh(face.mesh(), tmp_path / "a.obj")
    loaded = trimesh.load_mesh(tmp_path / "a.obj", process=False)
    assert np.allclose(loaded.vertices, face.mesh().vertices_mm, atol=0.006)
    assert np.array_equal(loaded.faces, face.mesh().triangles)


def test_gltf_stands_upright_in_metres_and_faces_the_viewer(tmp_path, face):
    mesh = face.mesh(posed=False)
    write_mesh(mesh, tmp_path / "a.glb")
    loaded = trimesh.load_mesh(tmp_path / "a.glb", process=False)
    nose = mesh.vertices_mm[:, 2].argmin()
    assert 0.2 < loaded.extents[1] < 0.4
    assert loaded.vertices[nose, 1] < 0 < loaded.vertices[nose, 2]
    assert loaded.vertex_normals[nose, 2] > 0.8
