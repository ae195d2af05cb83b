"""A watch-list: when was each listed person seen? Of anyone else, only a count is kept.

python examples/watch_list.py [GALLERY VIDEO]

With no arguments, it lists one of two public-domain portraits, and shows it both in turn.
Read docs/responsible-use.md first. `sellion watch` does this job with less exposure for strangers.
"""

import sys
import tempfile

import numpy as np

import sellion

FAR = 0.001  # one stranger in a thousand may be given a name, so a person must check each match


def report(frames):
    sightings, everyone = {}, set()
    for frame in frames:
        for face in frame.faces:
            everyone.add(face.id)
            if face.name is not None:
                first_s, _ = sightings.get((face.id, face.name), (frame.time_s, None))
                sightings[face.id, face.name] = first_s, frame.time_s
    for (_, name), (first_s, last_s) in sightings.items():
        print(f"{name}: {first_s:.1f} to {last_s:.1f} s")
    print(f"not on the list: {len(everyone - {face_id for face_id, _ in sightings})}")


def demonstrate(gallery):
    from matplotlib.cbook import get_sample_data
    from PIL import Image
    from skimage.data import astronaut

    stranger = np.asarray(Image.open(get_sample_data("grace_hopper.jpg")))[:512]
    listed = astronaut()
    gallery.enroll("Eileen Collins", sellion.analyze(listed)[0])
    tracker = sellion.Tracker(gallery=gallery, far=FAR)
    pictures = [stranger] * 20 + [listed[:, ::-1]] * 20
    report(tracker.update(rgb, time_s=index / 10) for index, rgb in enumerate(pictures))


if len(sys.argv) > 1:
    path, video = sys.argv[1:]
    report(sellion.track(video, gallery=sellion.Gallery(path, create=False), far=FAR))
else:
    with tempfile.TemporaryDirectory() as folder, sellion.Gallery(f"{folder}/g.sellion") as people:
        demonstrate(people)
