"""The photos and pairs that the default models learn from."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Generator, Tensor

from restore.data.folders import find_pairs, find_photos
from restore.data.gopro import gopro_pairs
from restore.data.samples import Sample
from restore.degrade.draws import chance, log_uniform
from restore.degrade.scenes import halve_colour, magnify, recolour, shallow_focus
from restore.training.crops import CropPool, hold_out
from restore.training.graphics import drawn_pages
from restore.training.recipe import Batch, DataRequest, TrainingData

_PUBLIC_TERMS = (
    "CID22: CC BY-SA 4.0; CLIC 2025: Unsplash licence; Urban100: Creative Commons; GoPro and REDS: CC BY 4.0"
)


@dataclass(frozen=True)
class Corpus:
    photos: list[Sample]
    pairs: list[Sample]
    source: str
    terms: str
    pair_share: float  # of a batch, for a recipe that can use the pairs


def find_corpus(root: Path | None) -> Corpus:
    if root is None:
        return Corpus([], gopro_pairs("train", None), "GoPro's training split", "GoPro: CC BY 4.0", 0.75)
    if (root / "photos").is_dir() and (root / "gopro" / "train").is_dir():
        # The GB82 photos are a test set.
        photos = [sample for sample in find_photos(root / "photos") if not sample.name.startswith("gb82-")]
        sets = [folder for name in ("gopro", "reds") if (folder := root / name / "train").is_dir()]
        pairs = [pair for folder in sets for pair in find_pairs(folder)]
        source = "CID22, CLIC 2025, Urban100 and the training splits of GoPro and REDS"
        return Corpus(photos, pairs, source, _PUBLIC_TERMS, 0.75 if len(pairs) > 500 else 0.375)
    # A data set's own test split must stay unseen.
    root = root / "train" if (root / "train").is_dir() else root
    pairs = find_pairs(root)
    return Corpus(
        [] if pairs else find_photos(root), pairs, "a local folder", "not stated", 1.0 if pairs else 0
    )


class Scenes:
    """Good photos in more variety than the files hold."""

    def __init__(self, photos: list[Sample], pairs: list[Sample], device: torch.device) -> None:
        stills = [*photos, *(Sample(pair.name, pair.clean) for pair in pairs)]
        self.stills = CropPool([*stills, *drawn_pages(min(len(stills) // 25, 40))], device)
        self.pairs = CropPool(pairs, device) if pairs else None

    def draw(
        self,
        count: int,
        side: int,
        rng: Generator,
        soft: float,
        magnification: float,
        spare: float = 0,
        shallow: int = 12,
    ) -> Tensor:
        """A share `soft` is magnified, and one in `shallow` has a shallow focus.

        `spare` more are cut and the blankest dropped, as those show no blur.
        """
        scenes = self.stills.crops(count + int(count * spare), side, rng)
        if len(scenes) > count:
            detail = (
                scenes[:, 1, ::3].diff().abs().mean((1, 2)) * log_uniform(len(scenes), 0.5, 2, rng).flatten()
            )
            scenes = scenes[detail.topk(count).indices.sort().values]
        if magnified := int(count * soft):
            scenes[:magnified] = magnify(scenes[:magnified], magnification, rng)
        if count >= shallow:
            scenes[1::shallow] = shallow_focus(scenes[1::shallow], rng)
        scenes = torch.where(chance(count, 0.6, rng), halve_colour(scenes), scenes)
        return recolour(scenes, rng)[torch.randperm(count, generator=rng, device=rng.device)]


Damage = Callable[[Scenes, int, int, Generator], Batch]  # scenes, count, crop


def degraded_on_the_fly(
    request: DataRequest, damage: Damage, least_pair_share: float | None = None, most_pair_share: float = 1
) -> TrainingData:
    """Real pairs join the batch if their usual share is at least `least_pair_share`."""
    corpus = find_corpus(request.root)
    share = corpus.pair_share if least_pair_share is not None and corpus.pair_share >= least_pair_share else 0
    share = min(share, most_pair_share)
    photos, pairs = (hold_out(samples) if samples else ([], []) for samples in (corpus.photos, corpus.pairs))

    def drawing(scenes: Scenes) -> Callable[[int, Generator], Batch]:
        def draw(count: int, rng: Generator) -> Batch:
            real = round(count * share)
            parts = [damage(scenes, count - real, request.crop, rng)] if real < count else []
            if real and scenes.pairs:
                degraded, clean = scenes.pairs.crops(real, request.crop, rng).chunk(2, 1)
                parts.append({"degraded": degraded, "clean": clean})
            return {key: torch.cat([part[key] for part in parts if key in part]) for key in parts[0]}

        return draw

    train, validation = (drawing(Scenes(*split, request.device)) for split in zip(photos, pairs, strict=True))
    counts = f"{len(photos[0])} photos and {len(pairs[0])} pairs"
    method = "" if share == 1 else f"; {1 - share:.0%} of the crops degraded synthetically"
    return TrainingData(train, validation, f"{counts} from {corpus.source}{method}", corpus.terms)
