"""Decides, once per photo, what will be done to it."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from restore.errors import RestoreError
from restore.inference.blur import Blur
from restore.inference.deblurring import deblurring
from restore.inference.device import best_device
from restore.inference.estimation import find_blur
from restore.inference.loading import Model, load_model
from restore.inference.pyramid import Pyramid
from restore.inference.roll import with_roll
from restore.inference.tiling import Operation
from restore.inference.treatments import from_several_views, operation_of
from restore.inference.trial import examine
from restore.models.judge import Judge, Treatment
from restore.models.shake import ShakeNet
from restore.optics.kernels import identity

Box = tuple[int, int, int, int]  # left, top, right, bottom

_SMALLEST_SUBJECT = 64
_CRISP = 1.5  # px of blur, under which there is none to remove
_WORTHWHILE = 0.8  # dB of predicted gain
_CHAIN_COST = 0.2  # dB that a second model must add to be worth its time
# motion is judged on the kinds of blur that it learnt from, which flatters it, so a close call goes to shake.
_CLOSE_CALL = 0.8
_BADLY_DAMAGED = 13  # dB of predicted error above what can be seen
_LOOKS_FINE = "Left alone: found no blur or noise worth treating."


@dataclass(frozen=True)
class Plan:
    summary: str  # what was found and done, in plain words
    operation: Operation | None = None  # None leaves the photo alone
    applied: str | None = None  # the model behind the operation; a chain is joined with "+"
    kernel: np.ndarray | None = None


def make_plan(model: Model, planes: np.ndarray, subject: Box | None) -> Plan:
    network = model.network
    if not isinstance(network, Judge | ShakeNet):
        return Plan(f"Restored with {model.name}.", Operation.of(network), model.name)
    planes = _region(planes, subject)
    if min(planes.shape[:2]) < network.min_side:
        return Plan(
            f"Left alone: under {network.min_side} px, there is too little to tell damage from detail."
        )
    shake = network if isinstance(network, ShakeNet) else cast(ShakeNet, load_model("shake").network)
    pyramid = Pyramid(planes)
    blur = find_blur(shake, pyramid)
    if subject is None:
        blur = with_roll(shake, pyramid, blur)
    if isinstance(network, Judge):
        return _choose(network, pyramid, blur)
    return Plan(_summary(("shake",), blur), deblurring(shake, blur), model.name, _picture(blur))


def _region(planes: np.ndarray, subject: Box | None) -> np.ndarray:
    if subject is None:
        return planes
    left, top, right, bottom = (max(edge, 0) for edge in subject)
    region = planes[top:bottom, left:right]
    if any(
        side < min(_SMALLEST_SUBJECT, whole) for side, whole in zip(region.shape, planes.shape, strict=True)
    ):
        raise RestoreError(f"The marked subject must be at least {_SMALLEST_SUBJECT} px wide and high.")
    return region


def _choose(judge: Judge, pyramid: Pyramid, blur: Blur) -> Plan:
    is_crisp = blur.length < _CRISP
    if is_crisp and blur.noise == 0:  # text and graphics, whose fine strokes could pass for noise
        return Plan(_LOOKS_FINE)
    gains, damage = _verdict(judge, pyramid, blur)
    if is_crisp:
        gains = {("denoise",): gains["denoise",]}
    if blur.level and not _best(gains):  # noise shows, and is treated, at full size
        sharp = identity(1, 17, best_device())
        full_size = replace(blur, kernel=sharp, draft=sharp, level=0, roll=None)
        gains = {("denoise",): _verdict(judge, pyramid, full_size)[0]["denoise",]}
    if steps := _best(gains):
        operation, kernel = operation_of(steps, blur), _picture(blur) if "shake" in steps else None
        if steps == ("denoise",):
            operation = from_several_views(operation, pyramid.size(0))
        return Plan(_summary(steps, blur), operation, "+".join(steps), kernel)
    if damage > _BADLY_DAMAGED and not is_crisp:
        return Plan("Left alone: the photo looks blurred, but no model here is likely to improve it.")
    return Plan(_LOOKS_FINE)


def _best(gains: dict[Treatment, float]) -> Treatment | None:
    """A chain is for photos whose noise is worth treating by itself."""
    worthwhile = [steps for steps, gain in gains.items() if min(gain, gains[steps[:1]]) >= _WORTHWHILE]
    best = max(worthwhile, key=gains.__getitem__, default=None)
    if best and best[-1] == "motion":
        rival = (*best[:-1], "shake")
        if rival in worthwhile and gains[rival] > gains[best] - _CLOSE_CALL:
            return rival
    return best


def _verdict(judge: Judge, pyramid: Pyramid, blur: Blur) -> tuple[dict[Treatment, float], float]:
    """The predicted gain of each treatment, and the predicted damage."""
    *gains, damage = judge(examine(pyramid, blur)).mean(0).tolist()
    pairs = zip(judge.treatments, gains, strict=True)
    return {steps: gain - _CHAIN_COST * (len(steps) - 1) for steps, gain in pairs}, damage


def _summary(steps: Treatment, blur: Blur) -> str:
    if steps == ("denoise",):
        left = (
            " The photo also looks blurred, but no model here is likely to improve that."
            if blur.level
            else ""
        )
        return f"Found noise or compression damage, and reduced it.{left}"
    found = f"{blur.describe()}," if "shake" in steps else "motion blur that varies over the frame,"
    return (
        f"Found noise and {found} and reduced both."
        if "denoise" in steps
        else f"Found {found} and reduced it."
    )


def _picture(blur: Blur) -> np.ndarray:
    return blur.kernel[0, 0].clamp(min=0).cpu().numpy()
