"""Iris segmentation and the iris network, with the weights that `bob config` names."""

from bob.bio.cancelable.database.words import report_plainly
from bob.bio.cancelable.extractor import IrisDenseNet, IrisUnwrapper, plain_pipeline

report_plainly()
pipeline = plain_pipeline(IrisUnwrapper.for_database(globals().get("database")), IrisDenseNet())
