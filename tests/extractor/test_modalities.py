"""Each modality from files to scores, with the real networks and stand-in data."""

import itertools
import stat
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone
from small_trees import configure, orl, orl_as_sdumla, rows, save
from synthetic_eyes import render

from bob.measure import eer

torch = pytest.importorskip("torch")
safetensors = pytest.importorskip("safetensors.torch")

RECORDINGS = [
    f"{site}/{client}/01_mobile/{client}_01_p0{number}_i0_0"
    for site, client in (("but", "f401"), ("uman", "m103"), ("unis", "f214"))
    for number in (1, 2, 3)
]

ECAPA = """
pretrained_path: speechbrain/spkrec-ecapa-voxceleb
compute_features: !new:speechbrain.lobes.features.Fbank {n_mels: 80}
mean_var_norm: !new:speechbrain.processing.features.InputNormalization
    {norm_type: sentence, std_norm: False}
mean_var_norm_emb: !new:speechbrain.processing.features.InputNormalization
    {norm_type: global, std_norm: False}
embedding_model: !new:speechbrain.lobes.models.ECAPA_TDNN.ECAPA_TDNN
    {input_size: 80, channels: [1024, 1024, 1024, 1024, 3072], lin_neurons: 192}
classifier: !new:speechbrain.lobes.models.ECAPA_TDNN.Classifier {input_size: 192, out_neurons: 3}
modules:
    compute_features: !ref <compute_features>
    mean_var_norm: !ref <mean_var_norm>
    embedding_model: !ref <embedding_model>
    classifier: !ref <classifier>
pretrainer: !new:speechbrain.utils.parameter_transfer.Pretrainer
    loadables:
        embedding_model: !ref <embedding_model>
        mean_var_norm_emb: !ref <mean_var_norm_emb>
    paths:
        embedding_model: !ref <pretrained_path>/embedding_model.ckpt
        mean_var_norm_emb: !ref <pretrained_path>/mean_var_norm_emb.ckpt
"""


@pytest.fixture
def end_to_end(bob):
    """Extract and benchmark, and check that Bob's pipeline gives the same pairs and EER."""

    def run(database, extractor, settings, pairs):
        configure(settings)
        bob(f"bio cancelable extract {database} {extractor} --allow-incomplete -o data.npz")
        bob("bio cancelable benchmark data.npz -s biohash --scenario stolen --no-attacks -o tables")
        bob(f"bio pipeline simple {database} allow-incomplete {extractor} biohash stolen-token")
        scores = {True: [], False: []}
        for row in rows("results/scores-dev.csv"):
            scores[row["probe_subject_id"] == row["bio_ref_subject_id"]].append(float(row["score"]))
        assert (len(scores[True]), len(scores[False])) == pairs
        non_mated, mated = (np.array(s)[~np.isnan(s)] for s in (scores[False], scores[True]))
        figures = {(r["scheme"], r["metric"]): r["value"] for r in rows("tables/results.csv")}
        assert float(figures["biohash", "eer"]) == pytest.approx(eer(non_mated, mated))
        assert stat.S_IMODE(Path("data.npz").stat().st_mode) == 0o600
        stored = np.load("data.npz")
        assert stored["source"] == database
        return dict(zip(stored["samples"], stored["embeddings"], strict=True))

    return run


def assert_same_direction(first, second):
    unit = [np.ravel(x) / np.linalg.norm(x) for x in (first, second)]
    assert np.linalg.norm(unit[0] - unit[1]) < 1e-3


@pytest.fixture(scope="module")
def iresnet(shared, tmp_path_factory):
    """An IResNet-100 with random filters, normalised on a few faces, and its file."""
    backbones = pytest.importorskip("bob.bio.face.pytorch.backbones.iresnet")
    torch.manual_seed(0)
    model = backbones.iresnet100()
    for layer in model.modules():
        layer.momentum = 1.0
    faces = [np.array(orl(shared, person, 1).resize((112, 112))) for person in range(35, 41)]
    with torch.no_grad():
        model(torch.tensor(np.array(faces))[:, None].expand(-1, 3, -1, -1) / 128 - 1)
    path = tmp_path_factory.mktemp("weights") / "iresnet100.pth"
    torch.save(model.state_dict(), path)
    return model.eval(), path


def test_face(end_to_end, iresnet, shared):
    from bob.bio.face.preprocessor import FaceCrop

    for i, name in enumerate(RECORDINGS):
        save(orl(shared, 1 + i // 3, 1 + i % 3), Path(f"mobio/images/{name}.png"))
        positions = Path(f"mobio/eyes/{name}.pos")
        positions.parent.mkdir(parents=True, exist_ok=True)
        positions.write_text("28 51 63 53\n" if i != 1 else "damaged")
    settings = {"bob.db.mobio.directory": "mobio", "bob.bio.cancelable.weights.face": iresnet[1]}
    vectors = end_to_end("cancelable-mobio-face", "face-arcface", settings, pairs=(9, 3))
    assert [row["sample"] for row in rows("data.npz.left-out.csv")] == [RECORDINGS[1]]
    cropper = FaceCrop((112, 112), {"reye": (55, 40), "leye": (55, 72)}, color_channel="rgb")
    crop = cropper.transform([np.array(orl(shared, 2, 2))], [{"reye": (51, 28), "leye": (53, 63)}])
    expected = iresnet[0]((torch.tensor(np.array(crop)).float() - 127.5) / 128).detach().numpy()
    assert expected.shape == (1, 512)
    assert_same_direction(vectors[RECORDINGS[4]], expected)


def test_face_defaults_to_the_archive_of_bob_bio_face(iresnet, shared, tmp_path, monkeypatch):
    from bob.bio.cancelable.extractor import ArcFace

    (tmp_path / "iresnet.py").write_text("from bob.bio.face.pytorch.backbones.iresnet import *")
    (tmp_path / "iresnet100-73e07ba7.pth").symlink_to(iresnet[1])
    monkeypatch.setattr("bob.bio.face.embeddings.pytorch._get_iresnet_file", lambda: tmp_path)
    configure({"bob_data_dir": tmp_path})
    faces = [np.array(orl(shared, 1, 1))] * 2
    eyes = [None, {"reye": (51, 28), "leye": (53, 63)}]
    unannotated, embedding = ArcFace().transform(faces, eyes)
    assert unannotated is None
    assert_same_direction(embedding, clone(ArcFace(iresnet[1])).transform(faces, eyes)[1])


def test_voice(end_to_end, shared):
    pytest.importorskip("speechbrain")
    pytest.importorskip("bob.bio.spear")
    import soundfile
    from hyperpyyaml import load_hyperpyyaml

    speakers = sorted((shared / "raw" / "librispeech").glob("*/"))[:3]
    files = [file for speaker in speakers for file in sorted(speaker.iterdir())[:3]]
    for name, file in zip(RECORDINGS, files, strict=True):
        Path("audio", name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(f"audio/{name}.wav", *soundfile.read(file, 24_000, dtype="int16"))
    torch.manual_seed(0)
    parts = load_hyperpyyaml(ECAPA)
    mean = 0.01 * torch.randn(192)
    Path("ecapa").mkdir()
    Path("ecapa/hyperparams.yaml").write_text(ECAPA)
    torch.save(parts["embedding_model"].state_dict(), "ecapa/embedding_model.ckpt")
    statistics = {"count": 1, "glob_mean": mean, "glob_std": torch.ones(192)}
    torch.save(statistics, "ecapa/mean_var_norm_emb.ckpt")
    settings = {
        "bob.db.mobio.audio.directory": "audio",
        "bob.bio.cancelable.weights.voice": "ecapa",
    }
    vectors = end_to_end("cancelable-mobio-voice", "voice-ecapa", settings, pairs=(9, 3))
    # The last recording, alone: it would differ if the earlier ones had moved the mean.
    track = torch.tensor(soundfile.read(files[-1], 24_000, dtype="int16")[0])[None].float()
    features = parts["compute_features"](track)
    embedding = parts["embedding_model"].eval()(features - features.mean(1, keepdim=True))
    assert_same_direction(vectors[RECORDINGS[-1]], (embedding - mean).detach().numpy())


def test_vein(end_to_end, bob, shared, examples):
    timm = pytest.importorskip("timm")
    orl_as_sdumla(shared, Path("sdumla"), tested=[1, 2], trained=[3, 4])
    bob(
        "bio cancelable train vein --directory sdumla --allow-incomplete --start random "
        "--epochs 1 --batch-size 5 -o vein.safetensors"
    )
    settings = {
        "bob.db.sdumla.directory": "sdumla",
        "bob.bio.cancelable.weights.vein": "vein.safetensors",
    }
    vectors = end_to_end("sdumla", "vein-densenet", settings, pairs=(30, 1))
    tensors = safetensors.load_file("vein.safetensors")
    backbone = timm.create_model("densenet161", num_classes=0).eval()
    backbone.load_state_dict({name: tensors[f"backbone.{name}"] for name in backbone.state_dict()})

    def normalised(x, layer):
        names = ("running_mean", "running_var", "weight", "bias")
        return torch.nn.functional.batch_norm(x, *(tensors[f"neck.{layer}.{n}"] for n in names))

    image = (
        Image.open("sdumla/001/left/index_1.bmp").convert("F").resize((228, 228), Image.BILINEAR)
    )
    pooled = backbone(torch.tensor(np.array(image) / 127.5 - 1).expand(1, 3, -1, -1))
    expected = normalised(
        normalised(pooled, 0) @ tensors["neck.2.weight"].T + tensors["neck.2.bias"], 3
    )
    assert (pooled.shape, expected.shape) == ((1, 2208), (1, 1024))
    assert_same_direction(vectors["001/left/index_1"], expected.detach().numpy())
    assert np.linalg.norm(vectors["001/left/index_1"]) == pytest.approx(1)
    # The word leaves an ordinary pipeline, which stock Bob runs too.
    bob("bio pipeline simple paper_vein.py allow-incomplete enrol-probe --memory -o plain")
    assert len(rows("plain/scores-dev.csv")) == 2 * 10


def test_iris(end_to_end, bob):
    pytest.importorskip("cv2")
    pytest.importorskip("timm")
    eyes = [(0, "L", 9), (0, "R", 3), (750, "L", 8), (750, "R", 6), (751, "L", 7), (751, "R", 2)]
    seeds = itertools.count(1000)
    for identity, (person, side, count) in enumerate(eyes):
        for i in range(count):
            odd = {"closed": i == 0, "glasses": "frame" if i == 1 else None} if count == 8 else {}
            image = Image.fromarray(render(next(seeds), identity, brow=False, **odd)[0])
            save(image, Path(f"casia/{person:03}/{side}/S5{person:03}{side}0{i}.jpg"))
    output = bob(
        "bio cancelable train iris --directory casia --allow-incomplete --epochs 1 "
        "--batch-size 5 -o iris.safetensors"
    )
    assert "2 subjects: 10 images to train on, 2 to validate on" in output
    settings = {
        "bob.db.casia_thousand.directory": "casia",
        "bob.bio.cancelable.weights.iris": "iris.safetensors",
    }
    # Three eyes, of which two are one person's and so are not compared.
    vectors = end_to_end("casia-thousand", "iris-densenet", settings, pairs=(45, 2))
    assert {(len(vector), vector.min() >= 0) for vector in vectors.values()} == {(1920, True)}
    reasons = {row["sample"][-6:]: row["reason"][:19] for row in rows("data.npz.left-out.csv")}
    assert len(reasons) == 5  # The fifth is the spare image of 751/L.
    assert {image: reason for image, reason in reasons.items() if "751L" not in image} == {
        "750L00": "segmentation failed",
        "750L01": "glasses",
        "751R00": "the eye has fewer t",
        "751R01": "the eye has fewer t",
    }


ORL_DATABASE = """
from functools import partial
import bob.io.base
from bob.bio.cancelable.database import PairedDatabase
from bob.pipelines import DelayedSample

class Orl(PairedDatabase):
    def background_model_samples(self):
        return []

    def _evaluated(self, group):
        return [
            DelayedSample(
                partial(bob.io.base.load, f"{FOLDER}/s{s}/{i}.pgm"),
                key=f"s{s}/{i}", subject_id=s, person_id=s,
            )
            for s in range(1, 5) for i in range(1, 4)
        ]

database = Orl()
"""


def test_an_extractor_runs_in_front_of_a_scheme_on_orl(bob, iresnet, shared):
    from bob.bio.cancelable import BioHash, Key

    Path("orl.py").write_text(f"FOLDER = {str(shared / 'raw' / 'orl')!r}\n{ORL_DATABASE}")
    configure({"bob.bio.cancelable.weights.face": iresnet[1]})
    bob("bio pipeline simple orl.py face-arcface biohash stolen-token")
    bob("bio cancelable extract orl.py face-arcface -o orl.npz")
    stored = np.load("orl.npz")
    templates = BioHash(Key.from_seed(0)).transform(stored["embeddings"])
    bits = dict(zip(stored["samples"], templates, strict=True))
    scores = rows("results/scores-dev.csv")
    assert len(scores) == 4 * 3 + 6
    for row in scores:
        agreement = np.mean(bits[row["probe_template_id"]] == bits[row["bio_ref_template_id"]])
        assert float(row["score"]) == pytest.approx(agreement)
    assert [path.name for path in Path("results").iterdir()] == ["scores-dev.csv"]
