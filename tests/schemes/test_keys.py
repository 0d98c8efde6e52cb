import copy
import json
import pickle
import traceback

import numpy as np
import pytest
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from bob.bio.cancelable import BioHash, Key
from bob.bio.cancelable.errors import InputError

SECRET = bytes(range(100, 132))


def test_a_key_file_is_private_and_never_overwritten(tmp_path):
    path, key = tmp_path / "a.key", Key.generate()
    key.save(path)
    assert path.stat().st_mode & 0o777 == 0o600
    with pytest.raises(InputError, match="never overwritten"):
        Key.generate().save(path)
    assert Key.load(path) == key
    assert [file.name for file in tmp_path.iterdir()] == ["a.key"]


def test_the_first_key_file_format_opens(tmp_path):
    fields = {"format": "bob.bio.cancelable key", "version": 1, "secret": SECRET.hex()}
    text = json.dumps(fields | {"fingerprint": "5ec349207fe12924"}, indent=2)
    (tmp_path / "k").write_text(text.replace("\n", "\r\n"), encoding="utf-8-sig")
    assert Key.load(tmp_path / "k") == Key(SECRET)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("6465", "6466", "damaged"), ("}", "", "not a key file"), (": 1", ": 2", "later release")],
)
def test_a_bad_key_file_is_refused_without_showing_it(tmp_path, old, new, message):
    Key(SECRET).save(tmp_path / "k")
    (tmp_path / "k").write_text((tmp_path / "k").read_text().replace(old, new))
    with pytest.raises(InputError, match=message) as caught:
        Key.load(tmp_path / "k")
    assert SECRET.hex()[8:24] not in "".join(traceback.format_exception(caught.value))


def test_no_key_shows():
    scheme = BioHash(Key(SECRET))
    with pytest.raises(InputError, match="must be a Key") as caught:
        BioHash(SECRET).transform(np.eye(16))
    for text in (repr(scheme), scheme._repr_html_(), str(scheme.get_params()), str(caught.value)):
        assert SECRET.hex()[:12] not in text and SECRET[:12].decode() not in text


def test_there_is_no_default_key():
    with pytest.raises(TypeError):
        BioHash()


@pytest.mark.parametrize("purpose", [b"", b"short", bytes(range(256))])
def test_derivation_is_hkdf(purpose):
    expected = HKDF(SHA256(), 32, b"bob.bio.cancelable/1", purpose).derive(SECRET)
    assert Key(SECRET).derive(purpose) == copy.deepcopy(Key(SECRET)).derive(purpose) == expected


def test_keys_travel_and_seeds_repeat():
    assert pickle.loads(pickle.dumps(Key(SECRET))) == Key(SECRET)
    assert Key.from_seed(3) == Key.from_seed(np.int64(3)) != Key.from_seed(4)
    with pytest.raises(InputError, match="seed"):
        Key.from_seed(-1)
