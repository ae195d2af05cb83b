"""Times `Tracker.update` in a process of its own; the peer's `update` job is its counterpart."""

import argparse
import json
import time
from pathlib import Path

import av

import sellion

WARM_UP_FRAMES = 30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path)
    parser.add_argument("--max-faces", type=int)
    arguments = parser.parse_args()
    with av.open(str(arguments.input)) as container:
        frames = [(f.time, f.to_ndarray(format="rgb24").copy()) for f in container.decode(video=0)]
    tracker, faces = sellion.Tracker(max_faces=arguments.max_faces), []
    for index, (time_s, rgb) in enumerate(frames):
        if index == WARM_UP_FRAMES:
            start_s = time.perf_counter()
        frame = tracker.update(rgb, time_s=time_s)
        # Read what the peer computes, in case a result is lazy.
        faces.append(len([(face.box, face.pose.as_angles()) for face in frame.faces]))
    rate = (len(frames) - WARM_UP_FRAMES) / (time.perf_counter() - start_s)
    print(json.dumps({"frames_per_s": rate, "faces": faces}))


if __name__ == "__main__":
    main()
