"""Bob database interfaces: stored embeddings, a user's folder, and the paper's four data sets."""

from .base import PairedDatabase
from .casia import CasiaThousandDatabase
from .folder import FolderDatabase
from .mobio import MobioFaceDatabase, MobioVoiceDatabase
from .sdumla import SdumlaDatabase
from .stored import EmbeddingDatabase
from .subject_folders import SubjectFolders

__all__ = [
    "CasiaThousandDatabase",
    "EmbeddingDatabase",
    "FolderDatabase",
    "MobioFaceDatabase",
    "MobioVoiceDatabase",
    "PairedDatabase",
    "SdumlaDatabase",
    "SubjectFolders",
]
