"""Whole jobs, from files to results or to other files."""

from sellion.jobs.api import analyze, track
from sellion.jobs.gallery import Gallery
from sellion.jobs.live_job import LiveJob
from sellion.jobs.outputs import Outputs
from sellion.jobs.solving import solve, solve_file
from sellion.jobs.summary import Summary
from sellion.jobs.track_job import TrackJob
from sellion.jobs.track_setup import TrackOptions
from sellion.jobs.watcher import Watcher

__all__ = [
    "Gallery",
    "LiveJob",
    "Outputs",
    "Summary",
    "TrackJob",
    "TrackOptions",
    "Watcher",
    "analyze",
    "solve",
    "solve_file",
    "track",
]
