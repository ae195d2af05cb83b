"""From a live frame to its result in `sellion.track`, with default options.

Real footage at 640x480 is sent as H.264 over RTSP on loopback, at 30 frames a second, by a
process of its own. After a second's warm-up, a minute of one face and half a minute of four are
tracked. A frame's delay runs from when it leaves the decoder until the caller's loop has its
result, so it includes the wait for a tracker that is still busy. Every frame counts, key frames
and searches for new faces too; one that was skipped counts until the next result.

The delay from when the camera sent the frame is also given. It adds decoding, and one frame
period: FFmpeg knows that an H.264 frame is whole only when the next one begins.
"""

import multiprocessing
import time
from itertools import islice

import numpy as np

import sellion
from benchmarks import scenes
from benchmarks.context import Context
from benchmarks.figures import Figure, at_most
from tests.media.paced_camera import PacedCamera, encode

FRAMES_PER_S = 30


def run(context: Context) -> list[Figure]:
    figures = []
    for scene, faces, full_s in ((scenes.WEBCAM, 1, 60), (scenes.FOUR_FACES, 4, 30)):
        duration_s = 3 if context.quick else full_s
        count = (duration_s + 2) * FRAMES_PER_S
        frames = encode(islice(scenes.frames(context, scene), count), FRAMES_PER_S)
        decoded_ms, sent_ms, skipped = _delays_ms(context, frames, faces, duration_s)
        what = f"Live frame to result, {faces} face{'s' * (faces > 1)}"
        target = at_most(10)
        figures += [
            Figure(f"{what}, 99th percentile", np.percentile(decoded_ms, 99), None, " ms", target),
            Figure(f"{what}, median", np.median(decoded_ms), unit=" ms"),
            Figure(
                f"{what}, from sending, 99th percentile", np.percentile(sent_ms, 99), unit=" ms"
            ),
            Figure(f"{what}, frames skipped", 100 * skipped, unit="%"),
        ]
    return figures


def _delays_ms(context: Context, frames: list, faces: int, duration_s: float) -> tuple:
    spawn = multiprocessing.get_context("spawn")
    ours, theirs = spawn.Pipe()
    camera = spawn.Process(target=_serve, args=(frames, theirs), daemon=True)
    camera.start()
    url = ours.recv()
    # Loading the kernels is no part of a frame's delay.
    list(islice(sellion.track(scenes.clip(context, scenes.WEBCAM, 30)), 30))
    source = sellion.LiveSource(url, duration_s=duration_s + 1)
    results = [
        (frame.index, source.age_s, time.perf_counter(), len(frame.faces))
        for frame in sellion.track(source)
    ]
    ours.send("end")
    sent_s = np.array(ours.recv())  # the same clock, on Linux
    camera.join()
    index, age_s, done_s, found = np.array(results).T
    share_found = np.minimum(found / faces, 1).mean()
    context.log(f"  {len(index)} results, {share_found:.1%} of faces, worst {age_s.max():.3f} s")
    if share_found < 0.97:
        raise RuntimeError(f"only {share_found:.0%} of the faces were found")
    every = np.arange(FRAMES_PER_S, int(index[-1]) + 1)
    answer = np.searchsorted(index, every)
    decoded_s = age_s[answer] + (index[answer] - every) / FRAMES_PER_S
    return 1000 * decoded_s, 1000 * (done_s[answer] - sent_s[every]), np.mean(index[answer] > every)


def _serve(frames: list, pipe) -> None:
    with PacedCamera(frames, FRAMES_PER_S) as camera:
        pipe.send(camera.url)
        pipe.recv()
        pipe.send(camera.sent_s)
