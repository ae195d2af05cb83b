"""Head movement from a recorded interview: how far, how fast, and when.

python examples/interview.py [VIDEO]
"""

import sys
from pathlib import Path

import numpy as np

import sellion

# What a negative and a positive angle mean. Left and right are the picture's.
MOVES = {
    "yaw_deg": ("turn", "right", "left"),
    "pitch_deg": ("nod", "down", "up"),
    "roll_deg": ("tilt", "left", "right"),
}
LEAST_DEG, SHORTEST_S = 8, 0.2

video = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_name("astronaut.mp4")

# With yaw first, a nod stays a nod when someone faces the interviewer and not the camera.
# Against the line of sight, sitting off centre does not count as a turn.
table = sellion.to_pandas(sellion.track(video), angles="yaw-first", relative_to="sight")

# A frame without a face has no face_id, and so is in no group.
for face_id, rows in table.groupby("face_id"):
    if rows.time_s.max() - rows.time_s.min() < 1:
        continue  # someone passing by
    seen = f"{rows.time_s.min():.1f} to {rows.time_s.max():.1f} s"
    print(f"face {face_id:.0f}: {seen}, in {len(rows)} of {table.frame.nunique()} frames")
    # Where the face was lost there is nothing to measure, so no speed and no event spans a gap.
    follows = rows.frame.diff() == 1
    for column, (move, negative, positive) in MOVES.items():
        angle_deg = rows[column] - rows[column].median()
        speed = (angle_deg.diff() / rows.time_s.diff())[follows].abs().mean()
        print(f"  {move}: range {np.ptp(angle_deg):.0f} deg, mean speed {speed:.0f} deg/s")

        side = np.sign(angle_deg).where(angle_deg.abs() > LEAST_DEG, 0)
        stretch = ((side.diff() != 0) | ~follows).cumsum()
        for _, event in rows[side != 0].groupby(stretch):
            start_s, end_s = event.time_s.min(), event.time_s.max()
            if end_s - start_s >= SHORTEST_S:
                way = positive if side[event.index[0]] > 0 else negative
                print(f"    {way} from {start_s:.1f} to {end_s:.1f} s")
