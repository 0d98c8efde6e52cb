"""Bob's own code runs on today's libraries, and nobody else's code sees a difference."""

import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags

import bob.io.base
import bob.measure
from bob.pipelines import Sample, estimator_requires_fit, get_bob_tags, wrap
from bob_cancelable_bridge import _NEEDS

STOCK = """
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline
from bob.bio.base.algorithm import Distance
from bob.bio.base.pipelines import PipelineSimple
from bob.pipelines import wrap

class Cube(BaseEstimator):
    def fit(self, X):
        raise AssertionError("it needs no fitting")
    def transform(self, X):
        return [x**3 for x in X]
    def _more_tags(self):
        return {"requires_fit": False}

pipeline = PipelineSimple(make_pipeline(wrap(["sample"], Cube())), Distance())
"""
DATABASE = """
from bob.bio.cancelable.database import EmbeddingDatabase

database = EmbeddingDatabase("toy.npz", protocol="enrol-probe")
"""


def python(code):
    subprocess.run([sys.executable, "-W", "error", "-c", code], check=True)


def test_a_program_without_bob_is_left_alone():
    python(
        "import sys\n"
        "assert 'bob_cancelable_bridge' in sys.modules\n"
        "assert not {'bob', 'numpy', 'typing', 'importlib.metadata'} & sys.modules.keys()\n"
        "from bob.bio.cancelable import BioHash\n"
        "from sklearn.base import BaseEstimator\n"
        "assert not hasattr(BaseEstimator, '_get_tags')"
    )


def test_the_old_names_reach_bob_alone():
    import_module("bob.measure.script.measure")
    assert not any(hasattr(np, name) for name in ("deprecate", "trapz", "int"))
    assert "pkg_resources" not in sys.modules and "imp" not in sys.modules


def test_the_script_does_not_import_bob(tmp_path):
    python(
        "import sys\n"
        "from bob.bio.cancelable.script.main import cancelable\n"
        f"cancelable(['keygen', {str(tmp_path / 'k')!r}], standalone_mode=False)\n"
        "assert not {'bob.pipelines', 'bob.bio.base', 'numpy'} & sys.modules.keys()"
    )
    script = Path(sys.executable).with_name("cancelable")
    assert "cancelable keygen" in subprocess.check_output([script, "keygen", "--help"], text=True)


@pytest.mark.parametrize("name", _NEEDS)
def test_each_bridged_module_imports(name):
    package = ".".join(name.split(".")[:3])
    if package in ("bob.bio.face", "bob.bio.spear") and find_spec(package) is None:
        pytest.skip(f"{package} is not installed")
    assert import_module(name).__name__ == name


def test_bobs_measures():
    from bob.measure.utils import get_colors

    assert bob.measure.cmc([([0.1, 0.2], [0.3]), ([0.5, 0.1], [0.3])]).tolist() == [0.5, 1, 1]
    low, high = np.linspace(0, 1, 50), np.linspace(2, 3, 50)
    assert bob.measure.roc_auc_score(low, high) == pytest.approx(1)
    assert len(set(get_colors(12))) == 13


@pytest.mark.parametrize(("mode", "name"), [("LA", "a.png"), ("RGBA", "a.png"), ("1", "a.pbm")])
def test_bob_reads_grey_pictures(tmp_path, mode, name):
    pixels = np.array([[0, 255, 255], [255, 0, 255]], np.uint8)
    Image.fromarray(pixels).convert(mode).save(tmp_path / name)
    read = bob.io.base.load(str(tmp_path / name))
    assert read.dtype == np.uint8 and np.array_equal(read, pixels)


def test_spear_reads_and_filters(tmp_path):
    pytest.importorskip("bob.bio.spear")
    from scipy.io import wavfile
    from scipy.signal import firwin

    from bob.bio.spear.annotator import Mod_4Hz
    from bob.bio.spear.audio_processing import read

    signal = np.random.default_rng(0).integers(-9000, 9000, (800, 2), np.int16)
    wavfile.write(tmp_path / "a.wav", 8000, signal)
    track, rate = read(tmp_path / "a.wav", channel=1)
    assert rate == 8000 and np.array_equal(track, signal[:, 1])
    expected = firwin(9, [3, 5], fs=100, pass_zero=False)
    assert Mod_4Hz().bandpass_firwin(9, 3, 5, 100) == pytest.approx(expected)


class Stateless(BaseEstimator):
    def fit(self, X):
        return self

    def transform(self, X, shifts=0):
        return np.add(X, shifts)

    def _more_tags(self):
        return {"requires_fit": False}


class Shifted(Stateless):
    def _more_tags(self):
        return super()._more_tags() | {"bob_transform_extra_input": [("shifts", "shift")]}


def test_a_users_tags_reach_bob_and_scikit_learn():
    assert not get_tags(Shifted()).requires_fit and not estimator_requires_fit(Shifted())
    assert make_pipeline(Stateless()).transform([1]) == [1]
    wrapped = wrap(["sample"], make_pipeline(Shifted()))
    assert get_bob_tags(wrapped[0])["bob_transform_extra_input"] == [("shifts", "shift")]
    assert wrapped.transform([Sample(1, shift=2)])[0].data == 3


def test_what_must_be_fitted_still_must():
    wrapped = wrap(["sample"], make_pipeline(StandardScaler()))
    samples = [Sample(np.array([0.0])), Sample(np.array([2.0]))]
    assert estimator_requires_fit(wrapped)
    with pytest.raises(NotFittedError):
        list(wrapped.transform(samples)[0].data)
    assert [sample.data for sample in wrapped.fit(samples).transform(samples)] == [-1, 1]


@pytest.mark.parametrize("options", ["", "--no-dask --memory", "-l client.py"])
def test_a_stock_pipeline_and_its_metrics(bob, options):
    X = np.random.default_rng(0).normal(size=(6, 16))
    np.savez("toy.npz", embeddings=X, subjects=list("aabbcc"))
    Path("stock.py").write_text(STOCK + DATABASE)
    Path("client.py").write_text(
        "from distributed import Client\n"
        "dask_client = Client(host='127.0.0.1', n_workers=1, dashboard_address=None)\n"
    )
    bob(f"bio pipeline simple stock.py {options} -o out")
    lines = Path("out/scores-dev.csv").read_text().split()[1:]
    unit = X**3 / np.linalg.norm(X**3, axis=1, keepdims=True)
    expected = np.sort((unit[::2] @ unit[1::2].T - 1).ravel())
    assert sorted(float(line.split(",")[-1]) for line in lines) == pytest.approx(expected, abs=1e-5)
    assert "False Match Rate" in bob("bio metrics out/scores-dev.csv")
    bob("bio evaluate out/scores-dev.csv -o plots.pdf")
    assert Path("plots.pdf").read_bytes().startswith(b"%PDF")
