"""Gives Bob's code the names that its libraries have dropped.

``bob`` imports Bob before any plugin, so a ``.pth`` file loads this module when Python starts. It
then waits for the modules of ``_NEEDS``. Each of those gets the old names from its own ``import``
statements, and all other code sees the libraries as they are. Only scikit-learn's tags, which Bob
asks of every estimator, are added to the library itself.

The module lies outside ``bob``, and imports nothing at the top that Python has not loaded already.
"""

import builtins
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def _view(library: str, **names: Any) -> ModuleType:
    """A library with some more names, or with others in place of its own."""
    real, view = import_module(library), ModuleType(library)
    vars(view).update(names, __getattr__=lambda name: getattr(real, name))
    return view


def _numpy() -> ModuleType:
    from numpy import trapezoid

    return _view("numpy", deprecate=lambda **_: _same, trapz=trapezoid, int=int)


def _scipy() -> ModuleType:
    from scipy.integrate import cumulative_trapezoid
    from scipy.signal import firwin

    return _view(
        "scipy",
        integrate=_view("scipy.integrate", cumtrapz=cumulative_trapezoid),
        signal=_view("scipy.signal", firwin=lambda *a, nyq, **k: firwin(*a, fs=2 * nyq, **k)),
    )


def _matplotlib() -> ModuleType:
    from matplotlib.pyplot import get_cmap

    colours = _view("matplotlib.cm", get_cmap=get_cmap)
    return _view("matplotlib", pyplot=_view("matplotlib.pyplot", cm=colours))


def _imageio() -> ModuleType:
    """Bob's last release reads grey PNG with alpha, and PBM as bytes; the unpinned one does not."""
    from imageio.v2 import imread

    def read(file: Any) -> Any:
        image = imread(file)
        if image.dtype == bool and str(file).lower().endswith(".pbm"):
            return image.astype("uint8") * 255
        return image[..., 0] if image.ndim == 3 and image.shape[2] < 3 else image

    return _view("imageio", imread=read)


def _pkg_resources() -> ModuleType:
    from importlib.metadata import entry_points
    from pathlib import Path

    return _view(
        "importlib.metadata",
        iter_entry_points=lambda group: entry_points(group=group),
        resource_filename=lambda module, name: str(
            Path(str(import_module(module).__file__)).parent / name
        ),
    )


def _imp() -> ModuleType:
    from importlib.util import module_from_spec

    def load_source(name: str, path: Any) -> ModuleType:
        loader = SourceFileLoader(name, str(path))
        sys.modules[name] = module = module_from_spec(ModuleSpec(name, loader))
        module.__file__ = loader.path
        loader.exec_module(module)
        return module

    return _view("importlib", load_source=load_source)


def _torch() -> ModuleType:
    return _view("torch", jit=_view("torch.jit", script=_same))


def _torchaudio() -> ModuleType:
    """Spear asks for the soundfile backend. torchaudio's own reader now needs FFmpeg."""
    import soundfile
    import torch

    def load(file: str) -> tuple[Any, int]:
        signal, rate = soundfile.read(file, dtype="float32", always_2d=True)
        return torch.from_numpy(signal.T), rate

    return _view("torchaudio", set_audio_backend=_same, load=load)


def _same(thing: Any) -> Any:
    return thing


_NEEDS: dict[str, tuple[Callable[[], ModuleType], ...]] = {
    "bob.io.base": (_numpy, _imageio),  # create_directories_safe, open_file
    "bob.io.base.testing_utils": (_pkg_resources,),  # datafile
    "bob.measure": (_numpy,),  # cmc, roc_auc_score
    "bob.measure.utils": (_matplotlib,),  # get_colors
    "bob.measure.script.measure": (_pkg_resources,),  # bob measure
    "bob.pipelines.wrappers": (),  # get_bob_tags, estimator_requires_fit: see _restore_tags
    "bob.bio.base.script.error_utils": (_scipy,),  # calc_aue
    "bob.bio.face.annotator.mtcnn": (_pkg_resources,),  # MTCNN
    "bob.bio.face.annotator.tinyface": (_pkg_resources,),  # TinyFace
    "bob.bio.face.embeddings.pytorch": (_imp,),  # IResnet100 and the other networks
    "bob.bio.face.pytorch.facexzoo.models": (_pkg_resources,),  # def_backbone_conf
    "bob.bio.face.pytorch.facexzoo.ReXNets": (_torch,),  # swish_fwd, swish_bwd
    "bob.bio.face.script.face": (_pkg_resources,),  # bob bio face
    "bob.bio.face.script.plots": (_pkg_resources,),  # bob bio face plots
    "bob.bio.spear.annotator.mod_4hz": (_scipy,),  # bandpass_firwin
    "bob.bio.spear.audio_processing": (_torchaudio,),  # read
}
"""Each of Bob's modules, and the libraries that it needs as they were."""


def _restore_tags(wrapper: Any) -> None:
    """Bob reads ``_get_tags()``, and its users declare their tags in ``_more_tags()``."""
    from sklearn.base import BaseEstimator

    plain_tags = BaseEstimator.__sklearn_tags__

    def declared(estimator: Any) -> dict[str, Any]:
        methods = (vars(cls).get("_more_tags") for cls in reversed(type(estimator).__mro__))
        return {name: tag for own in methods if own for name, tag in own(estimator).items()}

    def sklearn_tags(estimator: Any) -> Any:
        tags = plain_tags(estimator)
        tags.requires_fit = declared(estimator).get("requires_fit", tags.requires_fit)
        return tags

    BaseEstimator.__sklearn_tags__ = sklearn_tags
    BaseEstimator._more_tags = lambda _: {}
    BaseEstimator._get_tags = lambda self: (
        {"requires_fit": self.__sklearn_tags__().requires_fit} | declared(self)
    )
    wrapper._more_tags = lambda self: self.estimator._get_tags()
    # A Pipeline now asks its last step. What is wrapped still raises an error if it is not fitted.
    wrapper.__sklearn_is_fitted__ = lambda _: True


class _Bridge(SourceFileLoader):
    """Finds and loads the modules of ``_NEEDS``, each with an ``__import__`` of its own."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _NEEDS else None
        if spec is not None:
            spec.loader = cls(name, str(spec.origin))
        return spec

    def exec_module(self, module: ModuleType) -> None:
        views = {view.__name__.removeprefix("_"): view for view in _NEEDS[self.name]}

        def bridged_import(name: str, scope: Any, local: Any, names: Any, level: int) -> ModuleType:
            library = name.partition(".")[0]
            if level or library not in views or (names and name != library):
                return builtins.__import__(name, scope, local, names, level)
            if name != library:
                import_module(name)
            return views[library]()

        vars(module)["__builtins__"] = vars(builtins) | {"__import__": bridged_import}
        super().exec_module(module)
        # An `import *` may have put the library itself back, as in bob.measure.
        vars(module).update({name: view() for name, view in views.items() if name in vars(module)})
        if self.name == "bob.pipelines.wrappers":
            _restore_tags(module.BaseWrapper)


sys.meta_path.insert(0, _Bridge)
