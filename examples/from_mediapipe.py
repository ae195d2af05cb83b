"""Moving over from MediaPipe's face mesh and a solvePnP snippet: the same loop, the same points.

python examples/from_mediapipe.py [VIDEO]
"""

import sys
from pathlib import Path

import cv2

import sellion

NOSE_TIP = 1  # MediaPipe's numbers hold

video = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_name("astronaut.mp4")
capture = cv2.VideoCapture(str(video))

# In place of FaceMesh(max_num_faces=1)
tracker = sellion.Tracker(max_faces=1, bgr=True)

while (bgr := capture.read()[1]) is not None:
    # In place of mesh.process(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))
    frame = tracker.update(bgr, time_s=capture.get(cv2.CAP_PROP_POS_MSEC) / 1000)

    # In place of result.multi_face_landmarks; it is empty, not None, without a face.
    for face in frame.faces:
        # In place of face.landmark[NOSE_TIP].x * width, face.landmark[NOSE_TIP].y * height
        x_px, y_px = face.landmarks_px("mediapipe468")[NOSE_TIP]

        # In place of cv2.solvePnP(...), cv2.Rodrigues(...) and cv2.RQDecomp3x3(...)
        yaw_deg, pitch_deg, roll_deg = face.pose.as_angles()

        if frame.index % 15 == 0:
            print(
                f"{frame.time_s:.1f} s: nose at {x_px:.0f}, {y_px:.0f} px; "
                f"yaw {yaw_deg:.0f}, pitch {pitch_deg:.0f}, roll {roll_deg:.0f} deg"
            )
