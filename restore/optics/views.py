"""Ways to look at an image, in each of which a network makes other mistakes."""

from torch import Tensor


def turned(images: Tensor, view: int) -> Tensor:
    """As they are, upside down, transposed, or both, and so on. Each view is its own inverse."""
    images = images.flip(-2, -1) if view % 2 else images
    return images.mT.contiguous() if view % 4 > 1 else images
