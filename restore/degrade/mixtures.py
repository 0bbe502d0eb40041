"""The random damage that each default model learns to undo.

Each kind of damage takes a fixed share of the batch, so no step computes what it then discards.
"""

from math import ceil
from random import Random

import torch
from torch import Generator, Tensor

from restore.degrade.blur import flow_blur, random_flow
from restore.degrade.camera import add_contrast, develop, expose, quantise, sharpen, white_noise
from restore.degrade.draws import blobs, chance, log_uniform, normal, smooth_field, uniform
from restore.degrade.jpeg import jpeg
from restore.degrade.kernels import disc_kernels, gaussian_kernels, shake_paths, trace, vignetted
from restore.degrade.scenes import lamps
from restore.optics.colour import luma
from restore.optics.deconvolution import convolve
from restore.optics.kernels import is_disc, normalise

SHAKE_WINDOW = 65
MOTION_MARGIN = 8


def _levels(count: int, low: float, high: float, rng: Generator) -> Tensor:
    return log_uniform(count, low / 255, high / 255, rng)


def _keep_grey(degraded: Tensor, clean: Tensor) -> Tensor:
    """A black-and-white photo has black-and-white noise."""
    is_grey = (clean[:, :1] - clean[:, 2:]).abs().amax((1, 2, 3), keepdim=True) < 1e-4
    return torch.where(is_grey, degraded[:, 1:2], degraded)


def compress(
    images: Tensor, rng: Generator, share: float = 0.8, best: float = 98, worst: float = 60
) -> Tensor:
    """Save a share of the images as JPEG, most of them at good quality."""
    count, choice = len(images), Random(rng.initial_seed())
    quality = best - (best - worst) * uniform(count, 0, 1, rng) ** 1.5
    saved = jpeg(
        images, quality, subsample=choice.random() < 0.75, offset=choice.choice([0, choice.randrange(16)])
    )
    return quantise(torch.where(chance(count, share, rng), saved, images))


def _record(light: Tensor, gamma: Tensor, clean: Tensor, rng: Generator) -> Tensor:
    """The camera's work after the blur. Its tone curve is no damage, so `clean` takes it too, in place."""
    count = len(light)
    noise = torch.where(chance(count, 0.4, rng), _levels(count, 2, 16, rng), _levels(count, 0.4, 5, rng))
    contrast = uniform(count, -0.45, 0.8, rng).clamp(min=0)
    picture = add_contrast(develop(light, noise, rng, gamma), contrast)
    clean.copy_(add_contrast(clean, contrast))
    picture = sharpen(picture, uniform(count, -1, 1, rng).clamp(min=0))
    picture = sharpen(picture, uniform(count, -1.5, 0.5, rng).clamp(min=0), reach=3)
    return compress(picture, rng, share=0.85, worst=50)


def noisy(clean: Tensor, rng: Generator) -> tuple[Tensor, Tensor]:
    """(degraded, clean): white noise in half of the batch, camera noise and JPEG in the rest."""
    plain, real = clean.tensor_split([len(clean) // 2])
    count = len(plain)
    sigma = torch.where(
        chance(count, 0.8, rng), uniform(count, 8 / 255, 55 / 255, rng), _levels(count, 0.5, 10, rng)
    )
    plain = white_noise(plain, sigma, rng)
    plain = torch.where(chance(count, 0.35, rng), quantise(plain), plain)
    count = len(real)
    noise = _levels(count, 1.5, 30, rng) * chance(count, 0.85, rng)
    real = develop(expose(real, headroom=0), noise, rng)
    real = compress(compress(real, rng, share=0.2, worst=80), rng, share=0.7, worst=40)
    return _keep_grey(torch.cat([plain, real]), clean), clean


def grainy(clean: Tensor, rng: Generator) -> Tensor:
    """The slight noise that a camera leaves in its JPEG. Saving that again, as for sharing, turns it to blotches."""
    shot = develop(expose(clean, headroom=0), _levels(len(clean), 2, 9, rng), rng)
    return _keep_grey(compress(compress(shot, rng, worst=85), rng, share=0.6, best=88, worst=65), clean)


def _shake_kernels(count: int, rng: Generator) -> Tensor:
    """(count, 2, K, K): a blur, and what it becomes elsewhere in the frame or at another distance."""
    kind = uniform(count, 0, 1, rng)
    is_sharp, is_defocus, is_both = kind < 0.05, (kind > 0.05) & (kind < 0.32), kind > 0.9
    extents = torch.where(chance(count, 0.65, rng), uniform(count, 3, 30, rng), uniform(count, 20, 58, rng))
    paths = shake_paths(extents * ~(is_sharp | is_defocus), rng)
    warp = 0.14 * torch.view_as_complex(normal(rng, 2, count, 1, 2))
    others = paths + warp[0] * paths + warp[1] * paths.conj()
    radii = 1.3 + 11.7 * uniform(count, 0, 1, rng) ** 1.6
    radii = torch.where(is_defocus, radii, uniform(count, 1, 3.5, rng) * is_both)
    softness = uniform(count, 0.2, 0.9, rng) * chance(count, 0.5, rng) * ~is_sharp
    softness = torch.where(
        is_defocus & chance(count, 0.25, rng), radii * uniform(count, 0.1, 0.5, rng), softness
    )
    rim = uniform(count, -0.9, 0.8, rng) * chance(count, 0.5, rng)
    scales = 1, log_uniform(count, 0.62, 1.45, rng)
    lens = torch.cat([disc_kernels(radii * scale, SHAKE_WINDOW, rim) for scale in scales], 1)
    widths = uniform(2 * count, 0.55, 2.2, rng).view(-1, 2, 1, 1)
    angles = uniform(2 * count, 0, torch.pi, rng).view(-1, 2, 1, 1)
    lens = vignetted(lens, radii * widths, angles)
    spectra = torch.fft.rfft2(torch.cat([trace(paths, SHAKE_WINDOW), trace(others, SHAKE_WINDOW)], 1))
    for kernels in (lens, gaussian_kernels(softness, SHAKE_WINDOW)):
        spectra = spectra * torch.fft.rfft2(torch.fft.ifftshift(kernels, (-2, -1)))
    return normalise(torch.fft.irfft2(spectra, (SHAKE_WINDOW,) * 2).clamp(min=0))


def shaken(scenes: Tensor, rng: Generator, sharing: int = 1) -> tuple[Tensor, Tensor, Tensor]:
    """(degraded, clean, kernels), each side smaller than the scenes' by the window less one.

    A third is blurred as benchmarks do it, on pixel values with white noise; the rest goes through the camera.
    Each run of `sharing` scenes has one blur, as the parts of one photo do.
    """
    total, margin = len(scenes), SHAKE_WINDOW // 2
    split, lit = total // 3, total - total // 6
    kernels = _shake_kernels(ceil(total / sharing), rng).repeat_interleave(sharing, 0)[:total]
    plain = convolve(scenes[:split], kernels[:split, :1])
    sigma = torch.where(chance(split, 0.1, rng), _levels(split, 4, 30, rng), _levels(split, 0.5, 3.5, rng))
    plain = quantise(white_noise(plain, sigma, rng))

    count = total - split
    gamma = uniform(count, 1.2, 3.2, rng).clamp(max=2.4)
    light = expose(scenes[split:], gamma, uniform(count, 0, 1.4, rng).square())
    clean = scenes.clone()
    if lit < total:
        lights = lamps(scenes[lit:].shape, rng)
        light[lit - split :] += lights
        clean[lit:] = (clean[lit:].square() + lights).clamp(max=1).sqrt()
    here, there = (convolve(light, kernels[split:, index, None]) for index in range(2))
    # The blur changes gradually with a roll, and abruptly at the outline of something that drifts.
    gradual = (0.5 + 0.45 * smooth_field(count, 1, 2, here.shape[-2:], rng)).clamp(0, 1)
    mix = torch.where(chance(count, 0.7, rng), gradual, blobs(count, here.shape[-2:], rng))
    # A lens brings each colour to a focus at its own distance.
    fringes = 0.2 * normal(rng, count, 3, 1, 1) * is_disc(kernels[split:, :1]).view(-1, 1, 1, 1)
    mix = (mix + fringes).clamp(0, 1) * chance(count, 0.6, rng)
    light = torch.lerp(here, there, mix)
    # Something that moved by itself, or stood at another distance, teaches where to distrust the kernel.
    if odd := total // 10:
        subject = convolve(expose(scenes[split : split + odd], gamma[:odd], 0), kernels[:odd, :1])
        light[:odd] = torch.lerp(light[:odd], subject, blobs(odd, light.shape[-2:], rng))
    average = torch.lerp(kernels[split:, :1], kernels[split:, 1:], mix.mean((1, 2, 3), keepdim=True))
    clean = clean[..., margin:-margin, margin:-margin]
    degraded = _keep_grey(torch.cat([plain, _record(light, gamma, clean[split:], rng)]), clean)
    return degraded, clean, torch.cat([kernels[:split, :1], average])


def moving(scenes: Tensor, rng: Generator) -> tuple[Tensor, Tensor]:
    """(degraded, clean), less a margin: a moving camera and, in half of the batch, a subject with its own motion.

    Half is averaged on pixel values, as in the GoPro set; the rest goes through the camera.
    """
    total, size = len(scenes), scenes.shape[-2:]
    plain, real, layered = (
        slice(0, total // 2),
        slice(total // 2, total),
        slice(total // 4, total // 4 + total // 2),
    )

    def lengths(count: int, still: float) -> Tensor:
        return (2 + 36 * uniform(count, 0, 1, rng) ** 2.2) * chance(count, 1 - still, rng)

    count = total // 2
    mask = blobs(count, size, rng)
    subjects = torch.where(chance(count, 0.5, rng), scenes[layered], scenes[layered].flip(-1, -2))
    clean = scenes.clone()
    clean[layered] = torch.lerp(scenes[layered], subjects, mask)
    gamma, headroom = uniform(total, 1.6, 3, rng).clamp(max=2.4), uniform(total, 0, 1.2, rng).square()
    gamma[plain], headroom[plain] = 1, 0
    flow = random_flow(lengths(total, 0.1), size, rng)
    light = flow_blur(expose(scenes, gamma, headroom), flow, rng)
    if count:
        own_flow = random_flow(lengths(count, 0.15), size, rng) + flow[layered] * chance(count, 0.4, rng)
        layer = torch.cat([expose(subjects, gamma[layered], headroom[layered]) * mask, mask], 1)
        layer = flow_blur(layer, own_flow, rng)
        light[layered] = layer[:, :3] + (1 - layer[:, 3:]) * light[layered]
    inner = slice(MOTION_MARGIN, -MOTION_MARGIN)
    light, clean = light[..., inner, inner], clean[..., inner, inner]
    values = light[plain] * 1.055 - 0.055  # what `expose` did at a gamma of 1
    noise = normal(rng, *luma(values).shape) * _levels(count, 0.1, 1.5, rng)
    return _keep_grey(
        torch.cat([quantise(values + noise), _record(light[real], gamma[real], clean[real], rng)]), clean
    ), clean
