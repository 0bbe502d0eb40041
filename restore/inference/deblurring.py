"""Removes a blur that has been found."""

from math import hypot
from typing import cast

import numpy as np
from torch import Tensor

from restore.inference.blur import Blur
from restore.inference.estimation import find_blur
from restore.inference.loading import load_model
from restore.inference.pixels import colour_planes
from restore.inference.pyramid import Pyramid
from restore.inference.tiling import Operation, Place, call_network, for_device, run_tiled
from restore.models.shake import ShakeNet
from restore.optics import kernels
from restore.optics.deconvolution import Deconvolver

_SMALLEST_TILE = 192


def deblurring(network: ShakeNet, blur: Blur) -> Operation:
    tile, origin, halvings = for_device(network.tile), None, int(_is_long_smear(blur))
    if blur.roll:
        # Each tile has one kernel, which may stray by about half a pixel within it.
        steady = int(hypot(*blur.roll.size) / 2 / (blur.roll.motion.roll + 0.1))
        tile = min(tile, max(steady, _SMALLEST_TILE))
        # The result is the view halfway through the exposure, as motion's is. A looping path has no clear middle.
        origin = kernels.midway(blur.at([[side / 2 for side in blur.roll.size]])[0]).clamp(-4, 4)

    def apply(tile: Tensor, place: Place) -> Tensor:
        kernel, _ = blur.at([[side * 2**halvings for side in place.centre]])
        kernel = kernel if origin is None else kernels.shift(kernel, -origin)
        kernel = kernels.reduce(kernel) if halvings else kernel
        return call_network(network, tile, kernel, blur.noise, place.surplus(network.halo))

    halo = 2 * (network.halo + (kernels.reach(blur.kernel) >> halvings))
    return Operation(apply, halo, network.multiple, tile, level=blur.level + halvings)


def _is_long_smear(blur: Blur) -> bool:
    """A straight smear leaves ghosts one length away. The U-Net sees that far only at half the size.

    A path that dwells on one spot has a small area, and keeps fine detail that half the size would lose.
    """
    short, long = kernels.spread(kernels.core(blur.kernel))[0]
    return bool(blur.length > 42 * 2**blur.level and short < 0.15 * long and kernels.area(blur.draft) > 90)


def plain_deconvolution(pixels: np.ndarray) -> np.ndarray:
    """The estimated kernel and a Wiener filter alone: what the U-Net of `shake` improves on."""
    planes, restored = colour_planes(pixels), pixels.copy()
    blur = find_blur(cast(ShakeNet, load_model("shake").network), Pyramid(planes))

    def apply(tile: Tensor, _: Place) -> Tensor:
        deconvolver = Deconvolver(blur.kernel, tile.shape)
        return deconvolver.solve(deconvolver.spectrum(tile), 0.015 * (1 + (blur.noise / 0.01).square()))

    operation = Operation(apply, blur.kernel.shape[-1], 1, 1024, level=blur.level)
    list(run_tiled(operation, planes, colour_planes(restored)))
    return restored
