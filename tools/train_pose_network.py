"""Train the pose network on the London Set. Needs PyTorch, 7 GB of memory and about 20 minutes.

Each photo is turned to new, known poses and put in new scenes. The landmark network stays as it
is: only our layers on top of it learn. The people that benchmarks render are left out.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch
from london_views import views
from reposing import Relief, samples
from scipy.spatial.transform import Rotation
from torch import nn

from sellion.evaluate import london
from sellion.imaging import Picture
from sellion.networks import Crop, Landmarker
from sellion.networks.pose_network import SHIPPED_PATH

_SIDE_PX = 192
_BATCH = 128
_TRUST = 0.7  # in the first network, which errs toward the front at the end of its range
# The layers' last outputs are of similar size; these take them to the units that are shipped.
_UNITS = torch.tensor([1.0] * 9 + [0.25] * 3 + [1.0] * 2)
_USUAL_LOG_ERROR = torch.tensor([0.0] * 12 + [-2.3, 0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("london", type=Path, help="the London Set, a folder for each person")
    parser.add_argument("--turns", type=int, default=110, help="for each photo")
    parser.add_argument("--epochs", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    people = london.people(options.london, held_out=False)
    features, truth = examples(people, options.turns, np.random.default_rng(options.seed))
    save(taught(features, truth, options.turns, options.epochs, options.seed))
    print(f"{len(truth)} crops of {len(people)} people: wrote {SHIPPED_PATH}")


def examples(people: list[Path], turns: int, rng) -> tuple[list[torch.Tensor], torch.Tensor]:
    """The landmark network's layers for each crop; and its 12 values, and whether it has a face."""
    photos, landmarker = list(views(people)), Landmarker()
    scenery = [view.rgb[100:420, 110:430] for view in photos if abs(view.pose.yaw_deg) > 65]
    whole = Crop((_SIDE_PX - 1) / 2, (_SIDE_PX - 1) / 2, _SIDE_PX, 0)
    count, truth = 2 * turns * len(photos), []
    features = [torch.empty(count, side, side, 128, dtype=torch.half) for side in (12, 6, 3)]
    for relief in map(Relief.of, photos):
        for _ in range(turns):
            for rgb, values, is_face in samples(relief, scenery, rng):
                picture = Picture.from_array(cv2.resize(rgb, (_SIDE_PX, _SIDE_PX)))
                for store, layer in zip(features, landmarker(picture, whole).features, strict=True):
                    store[len(truth)] = torch.from_numpy(layer[0])
                truth.append([*values, is_face])
    return features, torch.from_numpy(np.float32(truth))


class PoseNetwork(nn.Module):
    """What `sellion.networks.pose_network` runs, with the normalisation that `save` folds in."""

    def __init__(self) -> None:
        super().__init__()
        self.fine, self.fine_down = _layer(128, 32, 1), _layer(32, 64, 3, stride=2, padding=1)
        self.middle, self.middle_across = _layer(192, 96, 1), _layer(96, 96, 3, padding=1)
        self.middle_down = _layer(96, 128, 3, stride=2, padding=1)
        self.hidden, self.outputs = _layer(256, 256, 3), nn.Linear(256, 14)

    def forward(self, features):
        fine, middle, coarse = (layer.bfloat16().permute(0, 3, 1, 2) for layer in features)
        with torch.autocast("cpu", torch.bfloat16):
            middle = self.middle(torch.cat([self.fine_down(self.fine(fine)), middle], 1))
            both = torch.cat([self.middle_down(self.middle_across(middle)), coarse], 1)
            hidden = self.hidden(nn.functional.dropout(both, 0.1, self.training))
        return self.outputs(hidden.flatten(1).float()) * _UNITS + _USUAL_LOG_ERROR


def _layer(inputs, outputs, side, **options):
    convolution = nn.Conv2d(inputs, outputs, side, bias=False, **options)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def taught(features, truth, turns: int, epochs: float, seed: int) -> PoseNetwork:
    """Train twice: few sitters turned as far as asked, so a first network measures the profiles."""
    crops = torch.arange(len(truth)).reshape(-1, 5, 2 * turns)  # two profiles end each sitting
    first = trained(features, truth, crops[:, :3].flatten(), epochs / 4, seed)
    mirrors = np.tile([[1, 1, 1], [1, -1, -1]], (turns, 1))
    for photo in crops[:, 3:].flatten(0, 1):
        with torch.no_grad():
            outputs = first([layer[photo] for layer in features])
        asked = truth[photo, :9].reshape(-1, 3, 3).numpy()
        misses = asked.mT @ outputs[:, :9].reshape(-1, 3, 3).numpy()
        sines = (misses - misses.mT)[:, [2, 0, 1], [1, 2, 0]] / 2
        miss_rad = np.median((sines * mirrors)[truth[photo, 12].numpy() > 0], axis=0)
        measured = asked @ Rotation.from_rotvec(_TRUST * miss_rad * mirrors).as_matrix()
        truth[photo, :9] = torch.from_numpy(np.float32(measured)).flatten(1)
    return trained(features, truth, crops.flatten(), epochs, seed)


def trained(features, truth, among, epochs: float, seed: int) -> PoseNetwork:
    torch.manual_seed(seed)
    network, steps = PoseNetwork(), int(epochs * len(among) / _BATCH)
    network = network.to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 4e-3, steps, pct_start=0.1, anneal_strategy="linear"
    )
    for _ in range(steps):
        chosen = among[torch.randint(len(among), (_BATCH,))]
        outputs = network([layer.index_select(0, chosen) for layer in features])
        optimiser.zero_grad()
        _loss(outputs, truth[chosen]).backward()
        optimiser.step()
        schedule.step()
    return network.eval()


def _loss(outputs, truth):
    """Logarithms of the errors, so that crops which nobody could read count for little."""
    misses, is_face = outputs[:, :12] - truth[:, :12], truth[:, 12]
    turn_rad, place = misses[:, :9].norm(dim=1) / 2**0.5, misses[:, 9:].norm(dim=1)
    surprise = turn_rad.detach() * torch.exp(-outputs[:, 12]) + outputs[:, 12]
    on_faces = (turn_rad + 0.15).log() + 0.5 * (place + 0.06).log() + 0.1 * surprise
    presence = nn.functional.binary_cross_entropy_with_logits(outputs[:, 13], is_face)
    return (is_face * on_faces).mean() + 0.5 * presence


@torch.no_grad()
def save(network: PoseNetwork) -> None:
    last = network.outputs
    layers = {"outputs": torch.vstack([last.weight.T, last.bias]) * _UNITS}
    layers["outputs"][-1] += _USUAL_LOG_ERROR
    for name, layer in network.named_children():
        if layer is not last:
            folded = nn.utils.fuse_conv_bn_eval(layer[0], layer[1])
            weights = folded.weight.permute(2, 3, 1, 0).flatten(0, 2)
            layers[name] = torch.vstack([weights, folded.bias])
    np.savez_compressed(SHIPPED_PATH, **{name: m.half().numpy() for name, m in layers.items()})


if __name__ == "__main__":
    main()
