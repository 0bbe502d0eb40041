"""What each of the judge's choices does to a photo."""

from dataclasses import replace
from typing import cast

import torch
from torch import Tensor

from restore.inference.blur import Blur
from restore.inference.deblurring import deblurring
from restore.inference.loading import load_model
from restore.inference.tiling import Operation, Place
from restore.models.judge import Treatment
from restore.models.shake import ShakeNet
from restore.optics.views import turned

_LONGEST_MOTION = 40  # px; motion has learnt from nothing longer, so it then works at half the size
_NOISE_LEFT = 0.004  # after denoise
_SPARE_PIXELS = 800_000  # what a photo under 720p may spend on further views


def operation_of(steps: Treatment, blur: Blur) -> Operation:
    network = load_model(steps[-1]).network
    if steps == ("denoise",):
        return Operation.of(network)
    if steps[-1] == "shake":
        noise = blur.noise.clamp(max=_NOISE_LEFT) if "denoise" in steps else blur.noise
        last = deblurring(cast(ShakeNet, network), replace(blur, noise=noise))
    else:
        is_too_long = blur.length / 2**blur.level > _LONGEST_MOTION
        last = replace(Operation.of(network), level=blur.level + is_too_long)
    if len(steps) == 1:
        return last
    first = operation_of(steps[:1], blur)

    def apply(tile: Tensor, place: Place) -> Tensor:
        return last.apply(first.apply(tile, place), place)

    return replace(last, apply=apply, halo=max(first.halo, last.halo))


def from_several_views(operation: Operation, size: tuple[int, int]) -> Operation:
    """The mean over up to four views. It is only a little better than one, so only a small photo gets it."""
    views = range(min(max(_SPARE_PIXELS // (size[0] * size[1]), 1), 4))

    def apply(tile: Tensor, place: Place) -> Tensor:
        return torch.stack([turned(operation.apply(turned(tile, view), place), view) for view in views]).mean(
            0
        )

    return replace(operation, apply=apply) if len(views) > 1 else operation
