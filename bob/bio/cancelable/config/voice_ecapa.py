"""ECAPA-TDNN."""

from bob.bio.cancelable.database.words import report_plainly
from bob.bio.cancelable.extractor import EcapaTdnn, plain_pipeline

report_plainly()
pipeline = plain_pipeline(EcapaTdnn())
