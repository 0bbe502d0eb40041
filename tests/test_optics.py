import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import convolve2d

from restore.degrade.blur import blur
from restore.degrade.kernels import (
    disc_kernels,
    gaussian_kernels,
    line_kernels,
    shake_kernels,
    shake_paths,
    trace,
)
from restore.optics import kernels
from restore.optics.camera_motion import fit_motion
from restore.optics.colour import from_ycc, to_ycc
from restore.optics.deconvolution import Deconvolver, convolve
from restore.optics.noise import noise_level
from restore.optics.spectrum import Spectrum
from restore.optics.views import turned
from tests.pictures import photo_tensor, psnr, seeded


def test_convolve_is_a_true_convolution():
    image, kernel = (
        torch.rand(1, 1, 37, 50, generator=seeded()),
        shake_kernels(torch.tensor([9.0]), 13, seeded()),
    )
    np.testing.assert_allclose(
        convolve(image, kernel)[0, 0], convolve2d(image[0, 0], kernel[0, 0], "valid"), atol=1e-5
    )


def test_deconvolution_undoes_a_known_blur_and_refilling_calms_the_borders():
    sharp, kernel = photo_tensor(), shake_kernels(torch.tensor([15.0]), 25, seeded())
    blurred, sharp = convolve(sharp, kernel), sharp[..., 12:-12, 12:-12]
    deconvolver = Deconvolver(kernel, blurred.shape)
    plain, refilled = (psnr(deconvolver.solve(deconvolver.spectrum(blurred, n), 2e-3), sharp) for n in (0, 1))
    assert refilled > max(plain + 0.5, psnr(blurred, sharp) + 2)


@given(st.integers(-16, 16), st.integers(-16, 16))
def test_a_shift_is_found_again(down, right):
    kernel, by = shake_kernels(torch.tensor([10.0]), 33, seeded()), torch.tensor([[down, right]]) / 8
    assert torch.equal(kernels.best_shift(kernel, kernels.shift(kernel, by)), by)


def test_resizing_a_kernel_scales_its_spread():
    kernel = gaussian_kernels(torch.tensor([4.0]), 33)
    assert kernels.spread(kernels.enlarge(kernel))[0].tolist() == pytest.approx([8, 8], rel=0.03)
    assert kernels.spread(kernels.reduce(kernel))[0].tolist() == pytest.approx([2, 2], rel=0.03)


def test_measures_of_a_line_and_a_disc():
    line = line_kernels(torch.tensor([21.0]), torch.tensor([0.0]), 41)
    assert float(kernels.spread(line)[0, 1]) * 12**0.5 == pytest.approx(20, abs=0.5)
    assert kernels.reach(kernels.normalise(line + 1e-4)) == 10
    assert float(kernels.area(disc_kernels(torch.tensor([8.0]), 21))) == pytest.approx(np.pi * 64, rel=0.06)


def test_the_middle_of_a_path_that_speeds_up_is_not_its_centre_of_mass():
    path = (torch.linspace(0, 1, 256).square() * 24 - 8) * (0.6 + 0.8j)
    assert kernels.midway(trace(path[None], 41))[0].tolist() == pytest.approx([-1.6, -1.2], abs=0.4)


def test_a_roll_is_recovered_despite_one_wrong_kernel():
    path, turning = shake_paths(torch.tensor([16.0, 10.0]), seeded())

    def seen_at(places):
        return trace(-path - 1j * turning.real * torch.complex(places[:, 1:], places[:, :1]), 41)

    places = torch.cartesian_prod(torch.tensor([-0.5, 0, 0.5]), torch.tensor([-0.7, 0, 0.7]))
    found, elsewhere = seen_at(places), torch.tensor([[0.3, -0.6], [-0.4, 0.4]])
    found[2] = disc_kernels(torch.tensor([6.0]), 41)
    motion = fit_motion(found, places)
    assert kernels.likeness(motion.kernels(elsewhere), seen_at(elsewhere)).min() > 0.9
    assert kernels.likeness(found[4:5], seen_at(elsewhere)).max() < 0.8
    assert motion.roll == pytest.approx(float(turning.real.std()), rel=0.25)


def gravel(kernel):
    """Blurred texture with no edge at all."""
    rough = sum(
        blur(
            torch.randn(1, 1, 320, 320, generator=seeded(index)), gaussian_kernels(torch.tensor([radius]), 25)
        )
        * radius
        for index, radius in enumerate([0.4, 1.0, 3.0])
    )
    return convolve(0.5 + 0.2 * rough, kernel)[0] + 0.003 * torch.randn(288, 288, generator=seeded(9))


def smear(length):
    return line_kernels(torch.tensor([float(length)]), torch.tensor([0.4]), 33)


def test_the_spectrum_tells_the_true_kernel_from_others():
    spectrum = Spectrum(gravel(smear(15)), smear(15))
    true, *wrong = (spectrum.fit(smear(length)).misfit for length in (15, 1, 13, 17))
    assert 1.5 * true < min(wrong)


def test_the_spectrum_corrects_a_kernel_that_is_too_long():
    spectrum, start = Spectrum(gravel(smear(15)), smear(17)), smear(17)
    corrected = spectrum.corrected(start, spectrum.fit(start))
    assert (corrected - smear(15)).norm() < 0.7 * (start - smear(15)).norm()


@pytest.mark.parametrize("level", [0.0, 0.5])
def test_a_blank_picture_leaves_a_kernel_finite(level):
    spectrum = Spectrum(torch.full((1, 32, 32), level), smear(15))
    fit = spectrum.fit(smear(15))
    assert fit.misfit.isfinite() and spectrum.corrected(smear(15), fit).isfinite().all()


def test_views_differ_and_undo_themselves():
    image = torch.arange(6.0).view(1, 1, 2, 3)
    assert len({tuple(turned(image, view).flatten().tolist()) for view in range(4)}) == 4
    assert all(torch.equal(turned(turned(image, view), view), image) for view in range(8))


def test_noise_level_sees_through_the_picture():
    smooth = blur(photo_tensor()[:, :1], gaussian_kernels(torch.tensor([1.5]), 9))
    noisy = smooth + 0.04 * torch.randn(smooth.shape, generator=seeded())
    assert float(noise_level(noisy)) == pytest.approx(0.04, rel=0.05)


def test_colour_round_trip():
    image = photo_tensor()
    torch.testing.assert_close(from_ycc(to_ycc(image)), image, atol=1e-5, rtol=0)
