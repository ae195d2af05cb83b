"""Many inputs at a time, on the cores of one machine or on a Ray cluster."""

from sellion.jobs.many.api import track_files
from sellion.jobs.many.job import ManyJob

__all__ = ["ManyJob", "track_files"]
