"""Accuracy of the embedded recogniser and of dlib's network, and the time from photo to name."""

import statistics
import subprocess
import tempfile
import time
import venv
from importlib.metadata import distribution
from pathlib import Path

import sellion
from benchmarks.context import Context
from benchmarks.figures import Figure, at_least, at_most
from benchmarks.processes import one_core, run_command
from sellion.evaluate.identify import evaluate_identify
from sellion.evaluate.rectified import evaluate_rectified
from sellion.evaluate.report import no_progress
from sellion.evaluate.verify import evaluate_verify
from sellion.identity.decisions import DEFAULT_FAR
from sellion.identity.recognisers import load_recogniser

DLIB_WEIGHTS = "face_recognition_models/models/dlib_face_recognition_resnet_model_v1.dat"
PEER_SCRIPT = Path(__file__).parent / "peer" / "name_photos.py"
# dlib-bin is dlib as a wheel; face_recognition asks for the source, and for pkg_resources.
PEER_INSTALLS = (
    [
        "dlib-bin==20.0.1.post1",
        "face-recognition-models==0.3.0",
        "numpy",
        "pillow",
        "setuptools<80",
    ],
    ["--no-deps", "face-recognition==1.3.0"],
)
TIMED_PHOTOS, REPEATS = 60, 3


def fail(error: Exception) -> None:
    raise error


def accuracy(context: Context, name: str, spec: str | Path, targets: list[float]) -> list[Figure]:
    arguments = load_recogniser(spec), DEFAULT_FAR
    pairs = evaluate_verify(context.data / "lfw", *arguments, None, no_progress, fail).figures
    room, web = (
        evaluate_identify(context.data / folder, *arguments, no_progress, fail).figures
        for folder in ("pointing04", "lfw")
    )
    rates = {
        "LFW pairs": pairs["face"]["accuracy"],
        "Pointing'04, 10% to train": room["rank_1_tenth_to_train"],
        "Pointing'04, one frontal photo": room["rank_1_one_photo"],
        "… right names at the default": room["open_set_by_gallery_size"][room["people"]][
            "right_name"
        ],
        "true LFW pairs accepted at the default": pairs["true_pairs_accepted"],
    }
    figures = [
        Figure(f"{name}: {label}", 100 * rate, unit="%", target=at_least(target))
        for (label, rate), target in zip(rates.items(), targets, strict=True)
    ]
    fused = 100 * pairs["fused_kappa_4"]["accuracy"]
    figures.append(Figure(f"{name}: LFW pairs, fused with the label at κ = 4", fused, unit="%"))
    for label, result in (("Pointing'04", room), ("LFW", web)):
        for size, row in result["open_set_by_gallery_size"].items():
            title = f"{name}: strangers named, {label}, gallery of {size}"
            figures.append(Figure(title, 100 * row["strangers_named"], None, "%", at_most(0.3)))
    return figures


def rectified_against_cropped(context: Context) -> list[Figure]:
    report = evaluate_rectified(context.data / "pointing04", no_progress, fail)
    rectified, cropped = report.figures["best_accuracy"].values()
    return [
        Figure(
            f"{method}, rectified against cropped, {split}",
            100 * rectified[method][split],
            100 * cropped[method][split],
            "%",
            at_least(1, times_peer=True),
        )
        for method in rectified
        for split in ("10%", "by series")
    ]


def peer_python(context: Context) -> Path:
    folder = context.work / "dlib-venv"
    venv.create(folder, with_pip=True)
    for packages in PEER_INSTALLS:
        subprocess.run([folder / "bin" / "pip", "install", "-q", *packages], check=True)
    return folder / "bin" / "python"


def photo_to_name(context: Context, weights: Path) -> Figure:
    """Both sides decode the file, find every face and look each one up."""
    photos = sorted(context.data.glob("lfw/*/*.jpg"))[: 10 if context.quick else TIMED_PHOTOS]
    peer, ours_ms, peer_ms = peer_python(context), [], []
    with (
        tempfile.TemporaryDirectory() as folder,
        sellion.Gallery(Path(folder) / "people.sellion", recogniser=weights) as gallery,
        one_core(),
    ):
        faces = sellion.analyze(photos[0])
        gallery.enroll("First", faces[0])
        gallery.identify(faces)
        for _ in range(1 if context.quick else REPEATS):
            start_s = time.perf_counter()
            for photo in photos:
                gallery.identify(sellion.analyze(photo))
            ours_ms.append(1000 * (time.perf_counter() - start_s) / len(photos))
            peer_ms.append(float(run_command([peer, PEER_SCRIPT, *photos]).stdout))
    return Figure(
        "A photo to a name with dlib's weights, against face_recognition",
        *map(statistics.median, (ours_ms, peer_ms)),
        " ms",
        at_most(1 / 5, times_peer=True),
    )


def run(context: Context) -> list[Figure]:
    weights = Path(distribution("face-recognition-models").locate_file(DLIB_WEIGHTS))
    figures = [photo_to_name(context, weights)]
    if not context.quick:
        figures += accuracy(context, "Embedded", "embedded", [85, 98, 92, 60, 25])
        figures += accuracy(context, "dlib", weights, [99, 99.5, 99, 90, 90])
        figures += rectified_against_cropped(context)
    return figures
