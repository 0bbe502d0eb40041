"""Batches of good scenes with the damage that each specialist undoes."""

import torch
from torch import Generator, Tensor

from restore.degrade.camera import quantise, white_noise
from restore.degrade.draws import uniform
from restore.degrade.mixtures import MOTION_MARGIN, SHAKE_WINDOW, compress, grainy, moving, noisy, shaken
from restore.training.corpus import Scenes
from restore.training.recipe import Batch

_FEWEST = 4  # a mixture needs a crop for each of its kinds


def _keep(count: int, rng: Generator, **batch: Tensor) -> Batch:
    if count >= _FEWEST:
        return batch
    kept = torch.randperm(_FEWEST, generator=rng, device=rng.device)[:count]
    return {key: images[kept] for key, images in batch.items()}


def shake(scenes: Scenes, count: int, crop: int, rng: Generator, sharing: int = 1) -> Batch:
    sharing = sharing if count >= _FEWEST else _FEWEST  # whichever are kept must share it
    degraded, clean, kernels = shaken(
        scenes.draw(max(count, _FEWEST), crop + SHAKE_WINDOW - 1, rng, 0.1, 1.6, spare=0.5), rng, sharing
    )
    return _keep(count, rng, degraded=degraded, clean=clean, kernels=kernels)


def motion(scenes: Scenes, count: int, crop: int, rng: Generator) -> Batch:
    degraded, clean = moving(
        scenes.draw(max(count, _FEWEST), crop + 2 * MOTION_MARGIN, rng, 0.15, 1.8, spare=0.25), rng
    )
    return _keep(count, rng, degraded=degraded, clean=clean)


def noise(scenes: Scenes, count: int, crop: int, rng: Generator) -> Batch:
    degraded, clean = noisy(scenes.draw(max(count, _FEWEST), crop, rng, 0.3, 3.5, spare=0.1), rng)
    return _keep(count, rng, degraded=degraded, clean=clean)


def anything(scenes: Scenes, count: int, crop: int, rng: Generator) -> Batch:
    """Every kind of damage, and none. Only the first part, which is shaken, has kernels."""
    ninth = max(count // 9, 1)
    parts = [
        shake(scenes, 3 * ninth, crop, rng),
        motion(scenes, ninth, crop, rng),
        noise(scenes, ninth, crop, rng),
    ]
    drowned = parts[0]["degraded"][:1]  # blur under heavy noise is rare among the shaken
    drowned.copy_(quantise(white_noise(drowned, uniform(1, 12 / 255, 45 / 255, rng), rng)))
    # Slight grain is the commonest damage, and the hardest to tell from a good photo's texture.
    smooth = scenes.draw(2 * ninth, crop, rng, 0.75, 3.5, shallow=4)
    parts.append({"degraded": grainy(smooth, rng), "clean": smooth})
    good = scenes.draw(max(count - 7 * ninth, 1), crop, rng, 0.35, 3.5, shallow=4)
    good = compress(good, rng, share=0.5, worst=75)
    parts.append({"degraded": good, "clean": good})
    return {key: torch.cat([part[key] for part in parts]) for key in ("degraded", "clean")} | {
        "kernels": parts[0]["kernels"]
    }
