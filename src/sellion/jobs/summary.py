"""What a run found, in a few lines however long the run was."""

from dataclasses import dataclass, field

from sellion.tracking import Frame

_MOST_VIDEOS, _MOST_TRACKS = 20, 10


@dataclass
class _Track:
    first_frame: int
    first_s: float
    last_frame: int = 0
    last_s: float = 0.0
    frames: int = 0
    sum_x: float = 0.0  # of the box's centre, as a share of the picture
    sum_y: float = 0.0
    sum_width_px: float = 0.0
    names: dict[str, None] = field(default_factory=dict)

    def describe(self, video_frames: int) -> str:
        column = ("left", "centre", "right")[_third(self.sum_x / self.frames)]
        row = ("top ", "", "bottom ")[_third(self.sum_y / self.frames)]
        span = self.last_frame - self.first_frame + 1
        return (
            f"{self.first_s:.2f} to {self.last_s:.2f} s, "
            f"found in {_percent(self.frames, span)} of that "
            f"and {_percent(self.frames, video_frames)} of the video, "
            f"{row}{column}, {self.sum_width_px / self.frames:.0f} px wide"
            + "".join(f", {name}" for name in self.names)
        )


@dataclass
class _Video:
    source: str
    frames: int = 0
    skipped: int = 0  # of a live source, to keep up with it
    tracks: dict[int, _Track] = field(default_factory=dict)

    def lines(self) -> list[str]:
        tracks = counted(len(self.tracks), "track") if self.tracks else "no face"
        longest = sorted(self.tracks, key=lambda i: -self.tracks[i].frames)[:_MOST_TRACKS]
        skipped = f" ({self.skipped:,} more skipped to keep up)" if self.skipped else ""
        lines = [f"{self.source}: {counted(self.frames, 'frame')}{skipped}, {tracks}"]
        lines += [f"  face {i}: {self.tracks[i].describe(self.frames)}" for i in sorted(longest)]
        if others := len(self.tracks) - len(longest):
            lines.append(f"  and {counted(others, 'shorter track')}")
        return lines


class Summary:
    """Counts all the frames, and follows the tracks of the first few videos."""

    def __init__(self) -> None:
        self.frames = self.failures = self.resumed = 0
        self._photos = self._photo_faces = self._photos_without = self._video_count = 0
        self._photo_names = 0
        self._videos: list[_Video] = []

    def add_photo(self, frame: Frame) -> None:
        self.frames += 1
        self._photos += 1
        self._photo_faces += len(frame.faces)
        self._photo_names += sum(face.name is not None for face in frame.faces)
        self._photos_without += not frame.faces

    def add_video_frame(self, frame: Frame) -> None:
        self.frames += 1
        self._video_count += frame.index == 0
        if self._video_count > _MOST_VIDEOS:
            return
        if frame.index == 0:
            self._videos.append(_Video(frame.source))
        video, time_s = self._videos[-1], frame.time_s
        video.frames += 1
        video.skipped = frame.index + 1 - video.frames
        for face in frame.faces:
            track = video.tracks.get(face.id)
            if track is None:
                track = video.tracks[face.id] = _Track(video.frames, time_s)
            x_px, y_px = face.box.centre_px
            track.last_frame, track.last_s = video.frames, time_s
            track.frames += 1
            track.sum_x += x_px / frame.camera.width_px
            track.sum_y += y_px / frame.camera.height_px
            track.sum_width_px += face.box.w
            if face.name is not None:
                track.names[face.name] = None

    def add_summary(self, later: "Summary") -> None:
        """Take in what a worker found in the next inputs."""
        self.frames += later.frames
        self._photos += later._photos
        self._photo_faces += later._photo_faces
        self._photo_names += later._photo_names
        self._photos_without += later._photos_without
        self._video_count += later._video_count
        self._videos += later._videos[: _MOST_VIDEOS - len(self._videos)]

    def lines(self) -> list[str]:
        lines = [line for video in self._videos for line in video.lines()]
        if others := self._video_count - len(self._videos):
            lines.append(f"and {counted(others, 'more video')}")
        if self._photos:
            faces = counted(self._photo_faces, "face") if self._photo_faces else "no face"
            faces += f", {self._photo_names:,} named" if self._photo_names else ""
            some = self._photo_faces and self._photos_without
            without = f"; {self._photos_without:,} with none" if some else ""
            lines.append(f"{counted(self._photos, 'photo')}: {faces}{without}")
        if self.resumed:
            lines.append(f"{counted(self.resumed, 'input')} kept from an earlier run")
        if self.failures and (self.frames or self.resumed):
            lines.append(f"{counted(self.failures, 'input')} could not be read in full")
        return lines


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _percent(part: int, whole: int) -> str:
    """Rounded down, so that 100% means all."""
    return f"{100 * part // whole}%" if 100 * part >= whole else "under 1%"


def _third(share: float) -> int:
    return min(max(int(share * 3), 0), 2)
