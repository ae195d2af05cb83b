"""A robot that looks at the nearest person and greets whoever faces it, by name if it can.

python examples/greeter.py [SOURCE [GALLERY]]

SOURCE is a video or `camera:0`. With no arguments, it enrols the face in a clip, then meets it.
"""

import math
import sys
import tempfile
from pathlib import Path

import sellion

NEAR_MM, FACING_DEG = 2000, 25
DWELL_S = 0.5  # a passing glance is no invitation, and a name takes a few frames
AGAIN_AFTER_S = 60


def say(time_s, words):
    """Your robot's voice goes here."""
    print(f"{time_s:.1f} s: {words}")


def turn_head(time_s, pan_deg):
    """Your robot's neck goes here. Positive is to the picture's right."""
    print(f"{time_s:.1f} s: (looks {pan_deg:+d} deg)")


def is_facing_us(face):
    yaw_deg, pitch_deg, _ = face.pose.relative_to("sight").as_angles()
    is_near = math.hypot(*face.pose.position_mm) < NEAR_MM
    return is_near and math.hypot(yaw_deg, pitch_deg) < FACING_DEG


def greet(source, gallery):
    facing_since_s, met_s, pan_deg = {}, {}, 0
    for frame in sellion.track(source, gallery=gallery):
        now_s, facing = frame.time_s, [face for face in frame.faces if is_facing_us(face)]
        facing_since_s = {face.id: facing_since_s.get(face.id, now_s) for face in facing}
        met_s = {who: then_s for who, then_s in met_s.items() if now_s - then_s < AGAIN_AFTER_S}
        for face in facing:
            if now_s - facing_since_s[face.id] >= DWELL_S:
                # An id lasts while the face is tracked; a name lasts from visit to visit.
                who = face.name or face.id
                if who not in met_s:
                    say(now_s, f"Hello, {face.name}!" if face.name else "Hello there!")
                met_s[who] = met_s[face.id] = now_s
        if frame.faces:
            x_mm, _, z_mm = min((face.pose.position_mm for face in frame.faces), key=lambda p: p[2])
            if abs((wanted_deg := round(math.degrees(math.atan2(x_mm, z_mm)))) - pan_deg) >= 5:
                turn_head(now_s, pan_deg := wanted_deg)


if len(sys.argv) > 1:
    greet(sys.argv[1], sellion.Gallery(sys.argv[2], create=False) if len(sys.argv) > 2 else None)
else:
    clip = Path(__file__).with_name("astronaut.mp4")
    with tempfile.TemporaryDirectory() as folder, sellion.Gallery(f"{folder}/g.sellion") as people:
        people.enroll("Eileen Collins", next(sellion.track(clip)).faces[0])
        greet(clip, people)
