"""Where ArcFace meets bob.bio.face. A tiny network stands in for IResNet-100."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from small_trees import configure

from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.extractor import ArcFace, face

torch = pytest.importorskip("torch")
pytest.importorskip("bob.bio.face")

IMAGE = np.random.default_rng(0).integers(256, size=(3, 120, 120), dtype=np.uint8)
BOX = {"topleft": (20, 20), "bottomright": (100, 100)}


def tiny():
    layers = torch.nn.AdaptiveAvgPool2d(2), torch.nn.BatchNorm2d(3), torch.nn.Flatten()
    return torch.nn.Sequential(*layers)


@pytest.fixture(autouse=True)
def weights(bob, monkeypatch):
    monkeypatch.setattr("bob.bio.face.pytorch.backbones.iresnet.iresnet100", tiny)
    model = tiny()
    model[1].running_var.zero_()  # Which leaves eps alone to divide by.
    for name in ("own.pth", "iresnet100-73e07ba7.pth"):
        torch.save(model.state_dict(), name)
    face._box_cropper.cache_clear()
    yield
    face._box_cropper.cache_clear()


@pytest.mark.parametrize(("name", "eps"), [("own.pth", 1e-5), ("iresnet100-73e07ba7.pth", 2e-5)])
def test_each_checkpoint_gets_the_eps_of_its_network(name, eps):
    white = np.full((3, 112, 112), 255, np.uint8)
    embedding = ArcFace(name, annotation_type=None).transform([white])[0]
    assert embedding == pytest.approx(np.full(12, 127.5 / 128 / eps**0.5), rel=1e-3)


def test_one_worker_at_a_time_may_download(monkeypatch):
    configure({"bob_data_dir": Path("data").absolute()})
    both = threading.Barrier(2)

    def download(**_):
        with pytest.raises(threading.BrokenBarrierError):
            both.wait(timeout=1)
        return True

    monkeypatch.setattr("bob.bio.face.embeddings.pytorch.IResnet100", download)
    with ThreadPoolExecutor(2) as pool:
        assert all(pool.map(lambda _: face._bobs_network(), range(2)))


def test_bounding_boxes_without_tensorflow_are_refused(monkeypatch):
    monkeypatch.setattr(face, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=r"bounding boxes.*tensorflow"):
        ArcFace("own.pth", "bounding-box").transform([IMAGE], [BOX])


def test_bounding_boxes_are_cropped_as_by_bobs_own_pipeline(monkeypatch):
    from sklearn.preprocessing import FunctionTransformer

    from bob.bio.face.embeddings.pytorch import iresnet_template
    from bob.pipelines import Sample

    eyes = {"reye": (40, 35), "leye": (42, 70)}
    monkeypatch.setattr(face, "find_spec", lambda _: True)
    monkeypatch.setattr("bob.bio.face.annotator.MTCNN.annotate", lambda *_, **__: eyes)
    bobs = iresnet_template(FunctionTransformer(list), "bounding-box").transformer
    crop = bobs.transform([Sample(IMAGE, annotations=BOX)])[0].data
    quarters = np.reshape(crop, (3, 2, 56, 2, 56)).mean(axis=(2, 4)).ravel()
    expected = (quarters - 127.5) / 128 / 1e-5**0.5
    found = ArcFace("own.pth", "bounding-box").transform([IMAGE], [BOX])[0]
    assert found == pytest.approx(expected, abs=0.01)
