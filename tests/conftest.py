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
