"""Tries each specialist on a few crops, for the judge."""

import torch
from torch import Tensor

from restore.inference.blur import Blur
from restore.inference.device import best_device, mixed_precision
from restore.inference.loading import load_model
from restore.inference.pyramid import Pyramid
from restore.models.findings import of_frame, of_trials

_SIDE = 192


@torch.no_grad()
def examine(pyramid: Pyramid, blur: Blur, count: int = 3) -> Tensor:
    """The findings on each crop."""
    crops, corners = pyramid.telling_crops(blur.level, _SIDE, count)
    crops = crops[..., : crops.shape[2] // 16 * 16, : crops.shape[3] // 16 * 16]
    kernels, drafts = blur.at([(top + _SIDE / 2, left + _SIDE / 2) for top, left in corners])
    with mixed_precision(best_device()):
        trials = {name: load_model(name).network(crops) for name in ("motion", "denoise")}
        trials["shake"] = load_model("shake").network(crops, kernels, blur.noise)
    frame = of_frame(pyramid.scattered_patches(blur.level), blur.misfits)
    return torch.cat([of_trials(crops, trials, kernels, drafts), frame.expand(len(crops), -1)], 1)
