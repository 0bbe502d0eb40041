"""The statistics that the judge decides by.

A restorer that minimises squared error removes about as much error as it changes the picture, as long as the
damage is of a kind it knows. So a few will do: how much each specialist changed, and the signs of whether it was
on familiar ground.
"""

from collections.abc import Mapping
from itertools import combinations

import torch
from torch import Tensor
from torch.nn import functional as F

from restore.optics.colour import luma, to_ycc
from restore.optics.deconvolution import Deconvolver
from restore.optics.kernels import area, core, likeness, spread
from restore.optics.noise import noise_level

SPECIALISTS = ("shake", "motion", "denoise")
FINDINGS = 62  # those of the trials, then those of the frame
_NARROWEST = 31  # the first finding on the kernel


def _level(values: Tensor) -> Tensor:
    """The mean size on a log scale, which is about -1 to 1 from invisible to glaring."""
    return (values.abs().mean((1, 2, 3)) + 2e-4).log10() + 2


def _energy(values: Tensor) -> Tensor:
    return _level(values.square().mean((1, 2, 3), keepdim=True).sqrt())


def _slopes(grey: Tensor) -> Tensor:
    return torch.cat([grey[..., 1:, :-1], grey[..., :-1, 1:]], 1) - grey[..., :-1, :-1]


def of_trials(crops: Tensor, trials: Mapping[str, Tensor], kernels: Tensor, drafts: Tensor) -> Tensor:
    """(N, 40), from each specialist's output and the kernels after and before their refinement."""
    grey, greys = luma(crops), {name: luma(trials[name]) for name in SPECIALISTS}
    changes = [trials[name] - crops for name in SPECIALISTS]
    removed, sharpened = trials["denoise"] - crops, greys["shake"] - grey
    deconvolver = Deconvolver(kernels, grey.shape)
    spectrum = deconvolver.spectrum(grey)
    safe, bold = (deconvolver.solve(spectrum, weight) - grey for weight in (1e-2, 1e-3))
    reblurred = deconvolver.spectrum(greys["shake"], refills=0) * deconvolver.transfer
    misfit = torch.fft.irfft2(reblurred, deconvolver.size)[..., : grey.shape[2], : grey.shape[3]] - grey
    misfit = misfit[..., 8:-8, 8:-8]
    pairs = list(combinations(changes, 2))
    of_crops = [
        *map(_energy, changes),
        *(_energy(first - second) for first, second in pairs),
        *(likeness(first, second) for first, second in pairs),
        *(measure(_slopes(image)) for image in (grey, *greys.values()) for measure in (_level, _energy)),
        *map(_energy, (_slopes(F.avg_pool2d(grey, 4)), grey.diff(2), grey - grey.mean((2, 3), keepdim=True))),
        *map(_level, (removed, removed - luma(removed), F.avg_pool2d(removed, 4), noise_level(crops), grey)),
        *map(_energy, (safe, bold - safe, sharpened - safe, misfit, F.avg_pool2d(misfit, 4))),
        likeness(sharpened, safe),
    ]
    short, long = spread(core(kernels)).T
    of_kernels = [
        *(size.log1p() for size in (short, long, *spread(drafts).T)),
        *(area(stage).log10() for stage in (kernels, drafts)),
        area(core(kernels)) / (12 * short * long + 1),
        (short + 0.1) / (long + 0.1),
        4 * (1 - likeness(kernels, drafts)),
    ]
    return torch.stack([*of_crops, *(value.expand(len(crops)) for value in of_kernels)], 1)


def of_frame(patches: Tensor, misfits: Tensor) -> Tensor:
    """(22,), from patches all over the photo. Noise and missed focus spare no part of it; texture and bokeh do."""
    planes, bands = to_ycc(patches), []
    for _ in range(3):
        coarser = F.avg_pool2d(planes, 2)
        # Slopes are taken out, so that a gradient counts as plain.
        bands.append((planes - F.interpolate(coarser, scale_factor=2, mode="bilinear"))[..., 1:-1, 1:-1])
        planes = coarser
    # (patches, scales), fine to coarse
    grey, colour = (
        torch.stack([_energy(band[:, part]) for band in bands], 1) for part in (slice(1), slice(1, 3))
    )
    spikiness = grey[:, :1] - _level(bands[0][:, :1])[:, None]
    is_clipped = (planes[:, 0].mean((1, 2)) - 0.5).abs() > 0.47
    plainest = (grey[:, 1:].sum(1) + 9 * is_clipped).argsort()[: len(patches) // 4 + 1]
    busiest = grey[:, 2].argsort()[len(patches) // 2 :]
    sharpness = 2 * (grey[:, :2] - grey[:, 1:])[busiest]
    shares = patches.new_tensor([0.1, 0.5, 0.95])
    return torch.cat(
        [
            torch.cat([grey, colour, 4 * spikiness], 1)[plainest].quantile(0.5, 0),
            grey[plainest].amin(0)[:2],
            colour.quantile(0.5, 0)[1:],
            grey[:, 1].quantile(shares),
            sharpness.quantile(shares, 0).flatten(),
            (5 * misfits + 0.05).log(),
        ]
    )


def is_out_of_focus(found: Tensor) -> Tensor:
    """(N,): the kernel behind these findings is about 5 px wide, or more, even where it is narrowest."""
    return found[:, _NARROWEST].expm1() > 1.2
