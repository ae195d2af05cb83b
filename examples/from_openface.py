"""Moving over from OpenFace: change the command, and keep the analysis.

python examples/from_openface.py [VIDEO]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

video = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_name("astronaut.mp4")

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "video.csv")
    # Before: FeatureExtraction -f VIDEO -pose -2Dfp -of video.csv
    options = ["--format", "openface", "--max-faces", "1", "--quiet", "-o", path]
    subprocess.run([sys.executable, "-m", "sellion", "track", video, *options], check=True)
    table = pd.read_csv(path, skipinitialspace=True)

# From here on, a script written for OpenFace: frames from 1, radians, millimetres, 68 points.
# There are no gaze or AU columns; sellion's own table has facial actions.
good = table[table.success == 1]
print(f"frames {table.frame.min()} to {table.frame.max()}, {len(good)} with a face")
print(f"roll: {np.degrees(good.pose_Rz.min()):.0f} to {np.degrees(good.pose_Rz.max()):.0f} deg")
print(f"distance: {good.pose_Tz.mean():.0f} mm")
print(f"outer eye corners: {np.hypot(good.x_45 - good.x_36, good.y_45 - good.y_36).mean():.0f} px")
