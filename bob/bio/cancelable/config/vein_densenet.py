"""The finger-vein network, with the weights that `bob config` names."""

from bob.bio.cancelable.database.words import report_plainly
from bob.bio.cancelable.extractor import VeinDenseNet, plain_pipeline

report_plainly()
pipeline = plain_pipeline(VeinDenseNet())
