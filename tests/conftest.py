import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared():
    """The folder of real test data, which is not part of the repository."""
    if not SHARED.is_dir():
        pytest.skip(f"no real test data at {SHARED}")
    return SHARED


@pytest.fixture(autouse=True)
def own_bob_config(tmp_path_factory, monkeypatch):
    """Keep the user's `bob config` out of every test, and the tests out of it."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))


@pytest.fixture(autouse=True)
def no_download_by_bob(monkeypatch):
    """Some of Bob's resources download as soon as they are loaded."""
    monkeypatch.setattr("requests.get", lambda *_, **__: pytest.fail("Bob tried to download"))


@pytest.fixture
def bob(tmp_path, monkeypatch):
    """Run Bob's real command in an empty folder, in this process to save its start-up.

    It returns the output. With `fails=`, it expects that one message and no traceback.
    """
    from click.testing import CliRunner

    from bob.cli import bob_main_cli

    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=None):
        words = arguments[0].split() + [str(word) for word in arguments[1:]]
        result = CliRunner().invoke(bob_main_cli, words, catch_exceptions=False)
        assert (result.exit_code != 0) == (fails is not None), result.output
        assert fails is None or fails in " ".join(result.output.split())
        return result.output

    return run


@pytest.fixture
def examples(tmp_path):
    """The files of `config/`, copied into the test's folder."""
    shutil.copytree(Path(__file__).parents[1] / "config", tmp_path, dirs_exist_ok=True)


@pytest.fixture(autouse=True)
def forget_lazy_modules():
    """SpeechBrain's stand-in modules raise when Hypothesis looks through `sys.modules`."""
    yield
    for name, module in list(sys.modules.items()) if "speechbrain" in sys.modules else []:
        if type(module).__module__ == "speechbrain.utils.importutils":
            del sys.modules[name]
