"""Methods with no network, for comparison. Their settings are scikit-image's documented ones, untuned."""

from collections.abc import Callable

import numpy as np
from skimage import filters, restoration
from skimage.util import img_as_float32


def _channel_axis(pixels: np.ndarray) -> int | None:
    return 2 if pixels.ndim == 3 else None


def _unsharp_mask(pixels: np.ndarray) -> np.ndarray:
    return filters.unsharp_mask(img_as_float32(pixels).clip(0, 1), channel_axis=_channel_axis(pixels))


def _nl_means(pixels: np.ndarray) -> np.ndarray:
    image, axis = img_as_float32(pixels), _channel_axis(pixels)
    sigma = restoration.estimate_sigma(image, average_sigmas=True, channel_axis=axis)
    if not sigma > 0:  # a flat image has no estimate
        return image
    return restoration.denoise_nl_means(
        image, patch_size=5, patch_distance=6, h=0.6 * sigma, sigma=sigma, channel_axis=axis
    )


def _wavelet(pixels: np.ndarray) -> np.ndarray:
    image = img_as_float32(pixels)
    return restoration.denoise_wavelet(
        image, convert2ycbcr=image.ndim == 3, channel_axis=_channel_axis(image)
    )


def _deconvolution(pixels: np.ndarray) -> np.ndarray:
    from restore.inference.deblurring import plain_deconvolution

    return plain_deconvolution(pixels)


CLASSICAL: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "unsharp-mask": _unsharp_mask,
    "nl-means": _nl_means,
    "wavelet": _wavelet,
    "deconvolution": _deconvolution,
}
