"""CASIA-Iris-Thousand, from the folder that `bob config` names."""

from bob.bio.cancelable.database import CasiaThousandDatabase
from bob.bio.cancelable.database.words import report_plainly

report_plainly()
database = CasiaThousandDatabase()
