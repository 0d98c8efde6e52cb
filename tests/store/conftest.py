import random

import pytest


@pytest.fixture(autouse=True)
def seeded_salts_and_nonces(monkeypatch):
    """A store's rates vary with its keys, in MLP-Hash severalfold, so each test gets the same."""
    monkeypatch.setattr("secrets.token_bytes", random.Random(0).randbytes)
