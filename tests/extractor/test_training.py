"""`train`, and the weights that it writes."""

import math
import pickle
import stat
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from small_trees import orl, orl_as_sdumla

from bob.bio.cancelable.database import SdumlaDatabase
from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.extractor import IrisDenseNet, VeinDenseNet
from bob.bio.cancelable.extractor.recipes import RECIPES
from bob.bio.cancelable.extractor.training_set import TrainingSet, read_training_set
from bob.measure import eer

torch = pytest.importorskip("torch")
pytest.importorskip("timm")

from bob.bio.cancelable.extractor import networks, training, weights  # noqa: E402

TINY = {"backbone": "test_resnet", "size": 32, "start": "random", "batch_size": 4, "epochs": 3}
IMAGES = list(np.random.default_rng(0).integers(0, 256, (12, 16, 64), dtype=np.uint8))
SYNTHETIC = TrainingSet(IMAGES, np.arange(12) % 3, np.arange(9), np.arange(9, 12), {})


def trained(path, modality="vein", stop_after=None, **changes):
    def say(line):
        if line.startswith(f"Epoch {stop_after} "):
            raise KeyboardInterrupt

    training.train(replace(RECIPES[modality], **TINY | changes), SYNTHETIC, path, say)
    return path.read_bytes()


@pytest.mark.parametrize("modality", ["vein", "iris"])
def test_a_stopped_run_ends_with_the_same_file_as_an_unbroken_one(tmp_path, modality):
    path = tmp_path / "resumed"
    with pytest.raises(KeyboardInterrupt):
        trained(path, modality, stop_after=1)
    with pytest.raises(InputError, match="differs in: seed"):
        trained(path, modality, seed=1)
    assert trained(path, modality, stop_after=1) == trained(tmp_path / "unbroken", modality)
    assert trained(tmp_path / "other", modality, seed=1) != path.read_bytes()
    assert sorted(p.name for p in tmp_path.iterdir()) == ["other", "resumed", "unbroken"]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_the_epoch_with_the_least_validation_loss_is_kept(tmp_path):
    trained(tmp_path / "long", epochs=8)
    tensors, notes = weights.read(tmp_path / "long")
    assert notes["best_epoch"] == np.argmin(notes["validation_losses"]) + 1 < 8
    trained(tmp_path / "short", epochs=notes["best_epoch"])
    torch.testing.assert_close(tensors, weights.read(tmp_path / "short")[0], rtol=0, atol=0)


def test_the_margin_widens_only_the_true_angle():
    layer = networks.AngularMargin(2, 2)
    layer.centres.data = torch.tensor([[3.0, 0], [0, 2]])
    angles = torch.linspace(0.1, 3.1, 31)
    logits = layer(torch.stack([angles.cos(), angles.sin()], 1), torch.zeros(31, dtype=int))
    assert logits[2].tolist() == pytest.approx([32 * math.cos(0.8), 32 * math.sin(0.3)], rel=1e-4)
    assert (logits[:, 0].diff() < 0).all()


def test_the_iris_input_is_four_copies_with_imagenet_normalisation():
    strip = np.zeros((64, 256), np.uint8)
    strip[:32] = 255
    red = networks.IrisEmbedder("test_resnet", 224).eval().inputs([strip])[0, 0]
    assert red.shape == (224, 224)
    expected = [(1 - 0.485) / 0.229, -0.485 / 0.229] * 4
    assert red[14::28, 100].tolist() == pytest.approx(expected, rel=1e-4)


def test_sample_six_of_the_training_persons_validates(shared, tmp_path):
    orl_as_sdumla(shared, tmp_path, tested=[1], trained=[2, 3])
    (tmp_path / "054/left/index_2.bmp").write_bytes(b"BM")
    database = SdumlaDatabase(tmp_path, allow_incomplete=True)
    data = read_training_set(database, "vein")
    assert list(data.left_out) == ["054/left/index_2"]
    assert data.labels[data.training].tolist() == [0] * 4 + [1] * 5
    sixth = [s.data for s in database.background_model_samples() if s.key.endswith("_6")]
    assert np.array_equal([data.images[row] for row in data.validation], sixth)


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def test_only_finished_weights_of_the_right_kind_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("cut").write_bytes(trained(Path("vein"))[:-100])
    Path("pickle").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(KeyboardInterrupt):
        trained(Path("stopped"), stop_after=1)
    tensors, notes = weights.read(Path("vein"))
    del tensors["neck.2.weight"]
    weights.write(Path("partial"), tensors, notes)
    assert VeinDenseNet("vein").transform(IMAGES).shape == (12, 1024)
    for extractor, message in (
        (VeinDenseNet(), "has no trained weights"),
        (VeinDenseNet("absent"), "do not exist"),
        (VeinDenseNet("cut"), "not a whole file"),
        (VeinDenseNet("pickle"), "not a whole file"),
        (VeinDenseNet("stopped.checkpoint"), "finished training run"),
        (VeinDenseNet("partial"), "other names or shapes"),
        (IrisDenseNet("vein"), "holds vein weights"),
    ):
        with pytest.raises(InputError, match=message):
            extractor.transform(IMAGES)
    with pytest.raises(InputError, match="tensors alone"):
        trained(Path("new"), start="pickle")
    assert not Path("sprung").exists()


def test_new_weights_under_an_old_name_are_loaded(tmp_path):
    embeddings = []
    for seed in (0, 1):
        trained(tmp_path / "w", seed=seed)
        embeddings.append(VeinDenseNet(tmp_path / "w").transform(IMAGES))
    assert not np.allclose(*embeddings, atol=1e-3)


def test_training_starts_from_a_local_state_dict(tmp_path):
    import timm

    published = timm.create_model("test_resnet")
    torch.save(published.state_dict(), tmp_path / "start.pth")
    recipe = replace(RECIPES["iris"], **TINY | {"start": str(tmp_path / "start.pth")})
    first = next(training.first_embedder(recipe).backbone.parameters())
    assert torch.equal(first, next(published.parameters()))
    with pytest.raises(InputError, match="does not hold a resnet18"):
        training.first_embedder(replace(recipe, backbone="resnet18"))


def test_a_short_run_lowers_the_eer_of_unseen_persons(bob, shared):
    orl_as_sdumla(shared, Path("sdumla"), tested=range(29, 41), trained=range(1, 29))
    bob(
        "bio cancelable train vein --directory sdumla --allow-incomplete -o vein.safetensors "
        "--backbone densenet201 --size 64 --epochs 6 --learning-rate 0.003"
    )
    unseen = [(person, number) for person in range(29, 41) for number in range(1, 11)]
    images = [np.array(orl(shared, *image).resize((320, 240))) for image in unseen]
    first, second = np.triu_indices(len(images), 1)
    mated = first // 10 == second // 10

    def error_rate(embeddings):
        scores = (embeddings @ embeddings.T)[first, second].astype(float)
        return eer(scores[~mated], scores[mated])

    start = training.first_embedder(replace(RECIPES["vein"], backbone="densenet201", size=64))
    before = error_rate(start.eval().to(weights.DEVICE).embed(images))
    after = error_rate(VeinDenseNet("vein.safetensors").transform(images))
    print(f"EER before training {before:.2%}, after {after:.2%}")
    assert after < before


def test_timm_names_with_a_tag_are_backbones():
    from bob.bio.cancelable.extractor.networks import IrisEmbedder

    assert IrisEmbedder("resnet10t.c3_in1k", 32).features == 512
    for name in ("resnet10t.absent", "hf-hub:timm/resnet10t.c3_in1k"):
        with pytest.raises(InputError, match="no network"):
            IrisEmbedder(name, 32)


def test_train_replaces_its_own_weights_only_when_asked_and_nothing_else(bob):
    stored = trained(Path("vein"))
    Path("mine").write_text("notes")
    train = "bio cancelable train vein --directory ."
    bob(f"{train} -o vein", fails="--replace")
    bob(f"{train} -o vein --replace --start vein", fails="also an input")
    bob(f"{train} -o mine --replace", fails="never replaced")
    assert "already" not in bob(f"{train} -o vein --replace", fails="")  # It finds no images.
    assert Path("vein").read_bytes() == stored
