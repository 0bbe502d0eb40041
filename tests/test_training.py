import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from restore import restore
from restore.data.folders import find_pairs, find_photos
from restore.degrade.camera import white_noise
from restore.errors import RestoreError
from restore.training import crops
from restore.training.cli import main
from restore.training.corpus import find_corpus
from restore.training.loop import Trainer
from restore.training.optimizers import Muon
from restore.training.recipes import all_recipes
from restore.training.state import Settings, State, load_state
from restore.weights.checkpoint import load_checkpoint, read_config
from tests.photos import picture, save
from tests.pictures import PHOTOS, photo_tensor, psnr, seeded

ROOT, CPU = Path(__file__).resolve().parent.parent, torch.device("cpu")
QUICK = ["--data", str(PHOTOS), "--size", "small", "--crop", "32", "--batch", "16"]


def start(*arguments, launcher=()):
    command = [sys.executable, *launcher, "train.py", *map(str, arguments)]
    return subprocess.Popen(
        command, cwd=ROOT, env=os.environ | {"OMP_NUM_THREADS": "1"}, stderr=subprocess.DEVNULL
    )


def trainer(out, steps=3, **changes):
    recipe = replace(all_recipes()["denoise"], **changes)
    settings = Settings("denoise", {"widths": [24, 24], "depths": [1, 1]}, str(PHOTOS), 32, 16, steps, 1)
    return Trainer(recipe, State(settings), out, CPU)


def test_training_learns_and_records_how(tmp_path):
    trainer(tmp_path, steps=250).run()
    (stretch,) = read_config(tmp_path).training
    clean = photo_tensor("girl")
    noisy = white_noise(clean, 0.1, seeded())
    assert psnr(load_checkpoint(tmp_path)[0](noisy).detach(), clean) > psnr(noisy, clean) + 3
    assert (stretch.steps, stretch.crops) == (250, 4000) and str(PHOTOS) not in stretch.data
    assert Image.open(tmp_path / "loss.png").width and Image.open(tmp_path / "samples.jpg").height == 3 * 32


@pytest.mark.parametrize("recipe", ["shake", "motion", "auto"])
def test_each_default_recipe_gives_a_checkpoint(recipe, tmp_path, monkeypatch):
    monkeypatch.setattr("restore.training.loop._VALIDATION_CROPS", 1)
    assert main([recipe, *QUICK, "--crop", "64", "--batch", "2", "--steps", "2", "--out", str(tmp_path)]) == 0
    assert load_checkpoint(tmp_path)[1].training[0].recipe == recipe


@pytest.mark.parametrize(("arguments", "outputs"), [({"width": 8}, 5), ({"width": 8, "treatments": 5}, 6)])
def test_judges_of_earlier_releases_still_train_and_restore(tmp_path, monkeypatch, arguments, outputs):
    monkeypatch.setattr("restore.training.loop._VALIDATION_CROPS", 1)
    settings = Settings("auto", arguments, str(PHOTOS), 64, 2, 1, 1)
    Trainer(all_recipes()["auto"], State(settings), tmp_path, CPU).run()
    weights = load_state(tmp_path).weights
    shapes = [
        weights[name].shape for name in ("memory", "network.layers.0.weight", "network.layers.4.weight")
    ]
    assert shapes == [(2**16, 40 + outputs), (8, 40), (outputs, 8)]
    assert restore(picture(64, 64), str(tmp_path)).shape == (64, 64, 3)


def test_killed_and_interrupted_runs_end_where_an_unbroken_one_does(tmp_path):
    arguments, broken = ["denoise", *QUICK, "--steps", 40], tmp_path / "broken"
    unbroken = start(*arguments, "--out", tmp_path / "whole")
    reached = 0
    for stop, code, extra in ((signal.SIGKILL, -9, []), (signal.SIGINT, 130, ["--resume"])):
        run = start(*arguments, "--out", broken, "--save-every", 0.01, *extra)
        while run.poll() is None and not (
            (broken / "state.pt").exists() and load_state(broken).step > reached
        ):
            time.sleep(0.02)
        run.send_signal(stop)
        assert run.wait() == code
        assert reached < load_state(broken).step < 40
        reached = load_state(broken).step
    assert start("--out", broken, "--resume").wait() == unbroken.wait() == 0
    assert read_config(broken).sha256 == read_config(tmp_path / "whole").sha256


def test_two_processes_share_one_run(tmp_path):
    torchrun = ("-m", "torch.distributed.run", "--nproc-per-node=2", "--standalone", "--local-addr=127.0.0.1")
    arguments = ["denoise", *QUICK, "--steps", 4, "--out"]
    runs = start(*arguments, tmp_path / "two", launcher=torchrun), start(*arguments, tmp_path / "one")
    assert [run.wait() for run in runs] == [0, 0]
    two, one = (read_config(tmp_path / name) for name in ("two", "one"))
    assert two.training[0].crops == 2 * one.training[0].crops
    assert (
        two.sha256 != one.sha256
    )  # the first process saw the same crops, so the second one's gradients counted


def test_a_non_finite_batch_is_skipped_and_many_stop_the_run(tmp_path):
    run = trainer(tmp_path)
    run.run()
    good, draw = read_config(tmp_path).sha256, run.data.train
    weights = {key: value.clone() for key, value in run.objective.state_dict().items()}
    run.data = replace(run.data, train=lambda *a: {key: value * torch.nan for key, value in draw(*a).items()})
    run.state.settings = replace(run.settings, steps=100)
    with pytest.raises(RestoreError, match="not finite"):
        run.run()
    torch.testing.assert_close(run.objective.state_dict(), weights, atol=0, rtol=0)
    assert load_checkpoint(tmp_path)[1].sha256 == good


def test_fine_tuning_on_pairs_keeps_the_history_of_the_weights(tmp_path):
    for index in range(3):
        save(tmp_path / "pairs" / "noisy" / f"{index}.png", picture(seed=index, noise=0.05))
        save(tmp_path / "pairs" / "clean" / f"{index}.PNG", picture(noise=0))
    arguments = [
        "denoise",
        "--init",
        "denoise",
        "--data",
        str(tmp_path / "pairs"),
        "--crop",
        "32",
        "--steps",
        "1",
    ]
    assert main([*arguments, "--out", str(tmp_path / "mine"), "--terms", "mine"]) == 0
    *earlier, latest = read_config(tmp_path / "mine").training
    assert tuple(earlier) == read_config(ROOT / "checkpoints" / "denoise").training
    assert (latest.terms, latest.data) == ("mine", "0 photos and 2 pairs from a local folder")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--data", "nowhere"], "no folder"),
        (["--resume"], "nothing to resume"),
        (["--crop", "50"], "multiple of 32"),
        (["--size", "huge"], "small, medium, large"),
        (["shake", "--init", "denoise"], "trains a shake"),
    ],
)
def test_mistakes_get_one_line(arguments, message, tmp_path, capsys):
    assert main([*arguments, "--out", str(tmp_path)]) == 1
    assert message in capsys.readouterr().err


def test_a_run_is_never_overwritten_or_resumed_differently(tmp_path, capsys):
    trainer(tmp_path).run()
    before = read_config(tmp_path)
    for arguments in (QUICK, ["--resume", "--steps", "9"], ["motion", "--resume"]):
        assert main([*arguments, "--out", str(tmp_path)]) == 1
    (tmp_path / "state.pt").write_bytes(b"cut short")
    assert main(["--resume", "--out", str(tmp_path)]) == 1
    assert read_config(tmp_path) == before and "damaged" in capsys.readouterr().err


def test_test_images_stay_out_of_the_corpus(tmp_path):
    for name in ("photos/a.png", "photos/gb82-b.png"):
        save(tmp_path / name)
    for split in ("train", "test"):
        for side in ("blur", "sharp"):
            save(tmp_path / "gopro" / split / "scene" / side / f"{split}.png")
    corpus = find_corpus(tmp_path)
    assert [sample.name for sample in corpus.photos + corpus.pairs] == ["a.png", "scene/train"]
    assert [sample.name for sample in find_corpus(tmp_path / "gopro").pairs] == ["scene/train"]


def test_an_image_keeps_its_side_of_the_split_in_a_subset():
    samples = [replace(find_photos(PHOTOS)[0], name=f"{index}.jpg") for index in range(400)]
    training, validation = crops.hold_out(samples)
    assert 5 < len(validation) < 40 and not set(training) & set(validation)
    assert set(crops.hold_out(samples[:200])[1]) <= set(validation)


def test_crops_of_a_pair_stay_aligned_across_shards(tmp_path, monkeypatch):
    monkeypatch.setattr(crops, "_SHARD_BYTES", 20_000)
    for index in range(4):
        save(tmp_path / "blur" / f"{index}.png", pixels := picture(20 + 20 * index, seed=index))
        save(tmp_path / "sharp" / f"{index}.png", 255 - pixels)
    pool, held = crops.CropPool(find_pairs(tmp_path), CPU), set()
    for step in (0, 1000, 2000):
        degraded, clean = pool.crops(8, 48, seeded(step)).chunk(2, 1)
        torch.testing.assert_close(degraded, 1 - clean)
        held.add(pool.held)
    assert len(held) == 3


def test_heic_photos_are_trained_on(shared_data, tmp_path):
    shutil.copy(shared_data / "formats" / "heic" / "RGB_8__128x128.heif", tmp_path / "phone.HEIC")
    assert find_photos(tmp_path)[0].clean.decode().shape == (128, 128, 3)


def test_muon_steps_evenly_in_every_direction():
    weight = torch.zeros(32, 32, 3, 3, requires_grad=True)
    weight.grad = torch.randn(weight.shape, generator=seeded()) * torch.logspace(0, -1.5, 32).view(
        -1, 1, 1, 1
    )
    Muon([weight], lr=1).step()
    np.testing.assert_allclose(torch.linalg.svdvals(weight.detach().flatten(1)), 1, atol=0.35)
    assert (weight * weight.grad).sum() < 0
