"""Predicts what each treatment would gain, from the findings on a crop."""

import torch
from torch import Tensor, nn

from restore.models.base import Restorer
from restore.models.findings import SPECIALISTS

Treatment = tuple[str, ...]  # specialists, in the order in which they run

TREATMENTS = (("denoise",), ("motion",), ("shake",), ("denoise", "motion"), ("denoise", "shake"))


class Judge(Restorer):
    specialists = SPECIALISTS
    min_side = 32

    def __init__(self, width: int, treatments: int = 4, findings: int = 40) -> None:
        """It knows the first so many treatments and findings."""
        super().__init__()
        self.findings = findings
        self.treatments: tuple[Treatment, ...] = TREATMENTS[:treatments]
        self.layers = nn.Sequential(
            nn.Linear(findings, width),
            nn.SiLU(),
            nn.Linear(width, width),
            nn.SiLU(),
            nn.Linear(width, treatments + 1),
        )

    def forward(self, found: Tensor) -> Tensor:
        """(N, treatments + 1) in dB: the gain of each treatment, then how far the crop is from perfect."""
        with torch.autocast(found.device.type, enabled=False):
            return 4 * self.layers(2 * found[:, : self.findings])
