"""More kinds of good photo than a small training set holds. These are targets, not damage."""

import torch
from torch import Generator, Tensor
from torch.nn import functional as F

from restore.degrade.blur import blur
from restore.degrade.draws import blobs, chance, log_uniform, normal, smooth_field, uniform
from restore.degrade.kernels import disc_kernels
from restore.optics.colour import luma


def recolour(images: Tensor, rng: Generator) -> Tensor:
    """Other colour casts, exposures and contrasts, and now and then black and white."""
    count = len(images)
    grey = luma(images)
    saturation = uniform(count, 0.6, 1.3, rng) * chance(count, 0.88, rng)
    cast = (0.08 * normal(rng, count, 3, 1, 1) * saturation).exp()
    gain = torch.where(chance(count, 0.2, rng), uniform(count, 0.3, 1, rng), uniform(count, 0.9, 1.2, rng))
    haze = uniform(count, 0, 0.3, rng) * chance(count, 0.12, rng)
    return (torch.lerp(grey, images, saturation) * (cast * gain * (1 - haze)) + haze).clamp(0, 1)


def halve_colour(images: Tensor) -> Tensor:
    """Colour at half the resolution of brightness, as sensors and most JPEGs hold it. Reduced photos have more."""
    grey = luma(images)
    colour = F.interpolate(F.avg_pool2d(images - grey, 2), images.shape[-2:], mode="bilinear")
    return (grey + colour).clamp(0, 1)


def magnify(images: Tensor, most: float, rng: Generator) -> Tensor:
    """As soft as a many-megapixel photo looks at 100%."""
    scale = log_uniform(len(images), 1 / most, 0.9, rng)[:, 0]
    grid = F.affine_grid(
        scale * torch.eye(2, 3, device=images.device), list(images.shape), align_corners=False
    )
    return F.grid_sample(images, grid, mode="bicubic", padding_mode="border", align_corners=False).clamp(0, 1)


def shallow_focus(images: Tensor, rng: Generator) -> Tensor:
    """Out of focus on purpose: a sharp subject before a soft background, or a scene that recedes from the focus."""
    count, size = len(images), images.shape[-2:]
    radii = uniform(count, 2, 14, rng)
    near, middle, far = (
        blur(images.square(), disc_kernels(radii * share, 33)).clamp(min=0).sqrt() for share in (0.2, 0.5, 1)
    )
    distance = smooth_field(count, 1, 2, size, rng)
    distance = distance - distance.mean((2, 3), keepdim=True)
    distance = 3 * distance.abs() / distance.abs().amax((2, 3), keepdim=True)
    receding = images
    for index, layer in enumerate((near, middle, far)):
        receding = receding.lerp(layer, (distance - index).clamp(0, 1))
    return torch.where(chance(count, 0.5, rng), receding, far.flip(-1).lerp(images, blobs(count, size, rng)))


def lamps(shape: torch.Size, rng: Generator) -> Tensor:
    """A few small lights far brighter than white, to add to the scene's light. Blur draws them as streaks."""
    count, _, height, width = shape
    rarity = log_uniform(count, 1, 12, rng) / (height * width)
    points = (torch.rand(count, 1, height, width, generator=rng, device=rng.device) < rarity).float()
    small, large = F.avg_pool2d(points, 3, 1, 1), F.avg_pool2d(F.avg_pool2d(points, 5, 1, 2), 3, 1, 1)
    colour = uniform(3 * count, 0.3, 1, rng).view(count, 3, 1, 1)
    return torch.where(chance(count, 0.5, rng), small, large) * (colour * log_uniform(count, 20, 400, rng))
