"""Random and parametric blur kernels (N, 1, window, window). Sizes are tensors with one value per kernel."""

import torch
from torch import Generator, Tensor

from restore.degrade.draws import log_uniform, normal, uniform
from restore.optics.kernels import normalise, offsets

_SAMPLES = 256
_HARMONICS = 12


def shake_paths(extents: Tensor, rng: Generator) -> Tensor:
    """Hand-held camera paths as complex positions (N, samples), each `extent` px from end to far end."""
    count = len(extents)
    time = torch.linspace(0, 1, _SAMPLES, device=rng.device)
    orders = torch.arange(1, _HARMONICS + 1, device=rng.device)
    # A drift plus tremor whose spectrum falls off: from near lines to hooks and loops.
    tremor = torch.view_as_complex(normal(rng, count, _HARMONICS, 2))
    tremor = tremor * orders ** -uniform(count, 1.4, 2.8, rng).view(-1, 1)
    phases = uniform(count * _HARMONICS, 0, 2 * torch.pi, rng).view(count, -1, 1)
    pace = log_uniform(count, 1.5, 7, rng).view(-1, 1, 1)
    paths = (tremor[..., None] * torch.sin(pace * orders[:, None] * time + phases)).sum(1)
    drift = torch.view_as_complex(normal(rng, count, 1, 2)) * log_uniform(count, 0.2, 12, rng).view(-1, 1)
    paths = paths + drift * time
    corners = paths[:, ::15]
    diameter = (corners[:, None] - corners[..., None]).abs().amax((1, 2))
    return (paths - paths.mean(1, keepdim=True)) * (extents.flatten() / diameter)[:, None]


def line_paths(lengths: Tensor, angles: Tensor) -> Tensor:
    time = torch.linspace(-0.5, 0.5, _SAMPLES, device=lengths.device)
    return torch.polar(lengths.flatten().float(), angles.flatten().float())[:, None] * time


def trace(paths: Tensor, window: int) -> Tensor:
    """The kernel left by a point that follows each path, which shrinks if it would leave the window."""
    furthest = torch.view_as_real(paths).abs().amax((1, 2)).clamp(min=1e-6)
    paths = paths * (window // 2 / furthest).clamp(max=1)[:, None]
    places = offsets(window, paths.device)
    rows, columns = ((1 - (part[..., None] - places).abs()).clamp(min=0) for part in (paths.imag, paths.real))
    return normalise(rows.mT @ columns)[:, None]


def shake_kernels(extents: Tensor, window: int, rng: Generator) -> Tensor:
    return trace(shake_paths(extents, rng), window)


def line_kernels(lengths: Tensor, angles: Tensor, window: int) -> Tensor:
    """Angles in radians. A length of n covers n pixels, so 1 is no blur."""
    return trace(line_paths((lengths - 1).clamp(min=0), angles), window)


def _distances(window: int, device: torch.device) -> Tensor:
    places = offsets(window, device)
    return torch.hypot(places[:, None], places)


def disc_kernels(radii: Tensor, window: int, rim: Tensor | float = 0.0) -> Tensor:
    """Missed focus. Lens aberrations make the rim brighter (above 0) or dimmer (down to -1) than the centre."""
    radii, distances = radii.view(-1, 1, 1, 1).clamp(min=0.01), _distances(window, radii.device)
    profile = 1 + rim * (distances / radii).clamp(max=1).square()
    return normalise((radii + 0.5 - distances).clamp(0, 1) * profile)


def vignetted(discs: Tensor, half_widths: Tensor, angles: Tensor) -> Tensor:
    """Away from the centre of the frame, the barrel of a lens cuts two sides off its disc."""
    places = offsets(discs.shape[-1], discs.device)
    across = places[:, None] * angles.cos() + places * angles.sin()
    return normalise(discs * (half_widths + 0.5 - across.abs()).clamp(0, 1))


def gaussian_kernels(sigmas: Tensor, window: int) -> Tensor:
    sigmas = sigmas.view(-1, 1, 1, 1).clamp(min=0.01)
    return normalise(torch.exp(-0.5 * (_distances(window, sigmas.device) / sigmas).square()))
