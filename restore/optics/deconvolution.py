"""Convolution and its regularised inverse, by FFT."""

from collections.abc import Sequence

import torch
from torch import Tensor

from restore.optics.kernels import transfer

_FAST_SIZES = sorted(2**a * 3**b * 5**c for a in range(2, 17) for b in range(3) for c in range(2))


def fast_size(side: int) -> int:
    return next(size for size in _FAST_SIZES if size >= side)


def convolve(images: Tensor, kernels: Tensor) -> Tensor:
    """Only where the kernel fits: each side shrinks by the window less one."""
    height, width = images.shape[-2:]
    size, half = (fast_size(height), fast_size(width)), kernels.shape[-1] // 2
    blurred = torch.fft.irfft2(torch.fft.rfft2(images, size) * transfer(kernels, size), size)
    return blurred[..., half : height - half, half : width - half]


def extend(images: Tensor, size: Sequence[int]) -> Tensor:
    """Pad below and to the right with a fade into the opposite edge, as the FFT wraps around."""
    for axis, side in zip((-2, -1), size, strict=True):
        ramp = torch.linspace(0, 1, side - images.shape[axis], device=images.device)
        first, last = images.narrow(axis, 0, 1), images.narrow(axis, -1, 1)
        images = torch.cat([images, torch.lerp(last, first, ramp[:, None] if axis == -2 else ramp)], axis)
    return images


def roughness(size: Sequence[int], device: torch.device) -> Tensor:
    """The power that taking gradients gives each frequency of a half spectrum."""
    down, right = torch.fft.fftfreq(size[0], device=device), torch.fft.rfftfreq(size[1], device=device)
    return (2 * torch.sin(torch.pi * down[:, None])).square() + (2 * torch.sin(torch.pi * right)).square()


class Deconvolver:
    """Wiener filters, with a penalty on gradients, for given kernels and one size of image."""

    def __init__(self, kernels: Tensor, shape: Sequence[int]) -> None:
        self.height, self.width = shape[-2:]
        window = kernels.shape[-1]
        self.size = [fast_size(side + max(window - 1, 16)) for side in shape[-2:]]
        self.transfer = transfer(kernels, self.size)
        self.power = self.transfer.real.square() + self.transfer.imag.square()
        self.roughness = roughness(self.size, kernels.device)

    def spectrum(self, images: Tensor, refills: int = 1) -> Tensor:
        """Each refill makes the padding more like something this blur could give, which calms the borders."""
        spectrum = torch.fft.rfft2(extend(images, self.size))
        for _ in range(refills):
            padded = torch.fft.irfft2(
                spectrum * (self.power / (self.power + 0.3 * self.roughness)), self.size
            )
            padded[..., : self.height, : self.width] = images
            spectrum = torch.fft.rfft2(padded)
        return spectrum

    def solve(self, spectrum: Tensor, weight: Tensor | float) -> Tensor:
        """A larger weight gives a smoother result."""
        inverse = self.transfer.conj() * (self.power + weight * self.roughness).reciprocal()
        return torch.fft.irfft2(spectrum * inverse, self.size)[..., : self.height, : self.width]
