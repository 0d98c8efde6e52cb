"""The formats that are told by a file's suffix."""

from .arrow import read_feather, read_parquet
from .containers import open_hdf5, open_npy, open_npz, open_safetensors
from .kaldi import read_ark, read_scp
from .matlab import open_mat
from .records import read_json

CONTAINERS = {
    ".npz": open_npz,
    ".npy": open_npy,
    ".safetensors": open_safetensors,
    **dict.fromkeys((".h5", ".hdf5", ".hdf"), open_hdf5),
    ".mat": open_mat,
}
TABLES = {
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    **dict.fromkeys((".feather", ".arrow"), read_feather),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), read_json),
    ".ark": read_ark,
    ".scp": read_scp,
}
TEXT = (".csv", ".tsv", ".txt")
