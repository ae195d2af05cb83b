"""A file for one face: its rectified picture or its mesh."""

from pathlib import Path

import numpy as np
from PIL import Image

from sellion.tracking import Mesh, RectifiedFace

# glTF is in metres, with y up and the viewer looking down -z: half a turn about x from ours.
_GLTF_PER_MM = np.array([1, -1, -1]) / 1000


def write_rectified(
    face: RectifiedFace, path: Path, *, alpha: bool = False, mask_path: Path | None = None
) -> None:
    """Write a PNG. What the camera saw is opaque with `alpha`, and white at `mask_path`."""
    mask = face.visible.astype(np.uint8) * 255
    pixels = np.dstack([face.pixels, mask]) if alpha else face.pixels
    Image.fromarray(pixels).save(path, "PNG", compress_level=1)
    if mask_path is not None:
        Image.fromarray(mask).save(mask_path, "PNG", compress_level=1)


def write_mesh(mesh: Mesh, path: Path) -> None:
    """Write binary glTF to a `.glb` path, and otherwise OBJ in the mesh's own axes and mm."""
    if path.suffix == ".glb":
        import trimesh

        head = trimesh.Trimesh(mesh.vertices_mm * _GLTF_PER_MM, mesh.triangles, process=False)
        head.export(path, include_normals=True)
        return
    vertices = "v %.2f %.2f %.2f\n" * len(mesh.vertices_mm)
    faces = "f %d %d %d\n" * len(mesh.triangles)
    numbers = (*mesh.vertices_mm.ravel().tolist(), *(mesh.triangles + 1).ravel().tolist())
    header = "# sellion head: millimetres; x right, y down, z away\n"
    path.write_bytes(((header + vertices + faces) % numbers).encode())
