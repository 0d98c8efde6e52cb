"""Score stored templates against each probe's values before quantisation."""

from bob.bio.cancelable.pipeline import words

pipeline = words.change(globals(), "asymmetric", option="asymmetric")
