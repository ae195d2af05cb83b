"""The peer: MediaPipe's face mesh and a rigid fit, written to be as fast as it can be.

It runs in its own environment and imports nothing of sellion.
"""

import argparse
import csv
import json
import math
import sys
import time
from pathlib import Path

import av
import cv2
import numpy as np
from mediapipe.python.solutions.face_mesh import FaceMesh

COLUMNS = ["frame", "time_s", "found", "box_x", "box_y", "box_w", "box_h"]
COLUMNS += ["yaw_deg", "pitch_deg", "roll_deg", "scale"]
# Outer corner, two on the upper lid, inner corner, two on the lower lid.
EYES = np.array([[33, 160, 158, 133, 153, 144], [263, 387, 385, 362, 380, 373]])
WARM_UP_FRAMES = 30


def decode_with_swscale(path):
    with av.open(str(path)) as container:
        # One reformatter for all frames, or each would set up its own.
        reformatter = av.video.reformatter.VideoReformatter()
        for frame in container.decode(video=0):
            yield frame.time, reformatter.reformat(frame, format="rgb24").to_ndarray()


def decode_with_cvtcolor(path):
    with av.open(str(path)) as container:
        for frame in container.decode(video=0):
            planes = frame.to_ndarray(format="yuv420p")
            yield frame.time, cv2.cvtColor(planes, cv2.COLOR_YUV2RGB_I420)


def decode_with_videocapture(path):
    capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    while (bgr := capture.read()[1]) is not None:
        yield capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB, bgr)


DECODERS = {
    "swscale": decode_with_swscale,
    "cvtcolor": decode_with_cvtcolor,
    "videocapture": decode_with_videocapture,
}


def read_photos(paths):
    for path in paths:
        yield 0.0, cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)


def find_landmarks_px(mesh, rgb):
    """A (3, 468) array for each face."""
    height, width, _ = rgb.shape
    rgb.flags.writeable = False  # MediaPipe then takes the pixels without a copy.
    to_px = np.array([[width], [height], [width]], float)
    # Much faster than a loop over the points. On the wire a point is 17 bytes: a 2-byte header,
    # then x, y and z, each a 1-byte tag and a float.
    return [
        np.ndarray((3, 468), "<f4", face.SerializeToString(), offset=3, strides=(5, 17)) * to_px
        for face in mesh.process(rgb).multi_face_landmarks or ()
    ]


def fit_rigidly(reference, points_px):
    """Kabsch's fit of the centred, unit-norm reference face: the rotation and the scale."""
    u, singular, vt = np.linalg.svd(points_px @ reference.T)
    if np.linalg.det(u @ vt) < 0:
        u[:, 2], singular[2] = -u[:, 2], -singular[2]
    return u @ vt, singular.sum()


def measure_face(reference, points_px):
    """The box, then the angles in sellion's convention, then the scale."""
    rotation, scale = fit_rigidly(reference, points_px)
    (xx, xy, xz), (_, _, yz), (_, _, zz) = rotation.tolist()
    angles = math.atan2(xz, math.hypot(yz, zz)), math.atan2(yz, zz), math.atan2(-xy, xx)
    (left, top, _), (right, bottom, _) = points_px.min(1).tolist(), points_px.max(1).tolist()
    return [left, top, right - left, bottom - top, *map(math.degrees, angles), scale]


def eye_aspect_ratio(points_px):
    """The lids' gap over the eye's width (Soukupova and Cech 2016), averaged over both eyes."""
    eyes = points_px[:, EYES]
    lengths = np.linalg.norm(eyes[..., [1, 2, 0]] - eyes[..., [5, 4, 3]], axis=0)
    return (lengths[:, :2].mean(axis=1) / lengths[:, 2]).mean()


def track(arguments):
    """Write a CSV row for each face of a video, or of a folder's photos in name order."""
    is_folder = arguments.input.is_dir()
    if is_folder:
        frames = read_photos(sorted(arguments.input.glob("*.jpg")))
    else:
        frames = DECODERS[arguments.decoder](arguments.input)
    reference = np.load(arguments.reference)
    mesh = FaceMesh(static_image_mode=is_folder, max_num_faces=arguments.max_faces)
    with mesh, arguments.output or sys.stdout as output:
        writer = csv.writer(output)
        writer.writerow(COLUMNS + ["eye_aspect_ratio"] * arguments.eyes)
        for index, (time_s, rgb) in enumerate(frames):
            faces = find_landmarks_px(mesh, cv2.flip(rgb, 1) if arguments.mirror else rgb)
            if not faces:
                writer.writerow([index, time_s, 0])
            for points_px in faces:
                values = measure_face(reference, points_px)
                if arguments.eyes:
                    values.append(eye_aspect_ratio(points_px))
                if arguments.mirror:
                    x, y, w, h, yaw, pitch, roll = values[:7]
                    values[:7] = rgb.shape[1] - x - w, y, w, h, -yaw, pitch, -roll
                writer.writerow([index, time_s, 1, *(f"{value:.4f}" for value in values)])
            if index == 0:
                output.flush()


def time_updates(arguments):
    """Print the rate on frames that are already in memory, and the faces found in each."""
    frames = [rgb.copy() for _, rgb in decode_with_swscale(arguments.input)]
    reference, faces = np.load(arguments.reference), []
    with FaceMesh(max_num_faces=arguments.max_faces) as mesh:
        for index, rgb in enumerate(frames):
            if index == WARM_UP_FRAMES:
                start_s = time.perf_counter()
            faces.append(len([measure_face(reference, p) for p in find_landmarks_px(mesh, rgb)]))
        rate = (len(frames) - WARM_UP_FRAMES) / (time.perf_counter() - start_s)
    print(json.dumps({"frames_per_s": rate, "faces": faces}))


def make_reference(arguments):
    """Average the mesh over a folder of frontal photos, as the wheel holds no canonical face."""
    with FaceMesh(static_image_mode=True) as mesh:
        photos = read_photos(sorted(arguments.input.glob("*.jpg")))
        faces = np.array([face for _, rgb in photos for face in find_landmarks_px(mesh, rgb)])
    faces -= faces.mean(axis=2, keepdims=True)
    mean = (faces / np.linalg.norm(faces, axis=(1, 2), keepdims=True)).mean(axis=0)
    np.save(arguments.reference, mean / np.linalg.norm(mean))


def main():
    jobs = {"track": track, "update": time_updates, "reference": make_reference}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("input", type=Path)
    parser.add_argument("--reference", type=Path, required=True)
    parser.add_argument("-o", "--output", type=lambda name: Path(name).open("w", newline=""))  # noqa: SIM115
    parser.add_argument("--max-faces", type=int, default=1)
    parser.add_argument("--decoder", choices=DECODERS, default="swscale")
    parser.add_argument("--eyes", action="store_true", help="add the eye aspect ratio")
    parser.add_argument("--mirror", action="store_true", help="track the mirror image, undo that")
    arguments = parser.parse_args()
    jobs[arguments.job](arguments)


if __name__ == "__main__":
    main()
