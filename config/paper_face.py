"""The paper's face experiment. Set the two paths below, then run:

    cancelable extract paper_face.py paper_face.py -o face.npz
    cancelable benchmark --config paper_face.py -o results/face

For one scheme's score file: bob bio pipeline simple paper_face.py biohash stolen-token
"""

from bob.bio.cancelable.database import MobioFaceDatabase
from bob.bio.cancelable.extractor import ArcFace, plain_pipeline

# None takes the path from `bob config`.
database = MobioFaceDatabase(directory=None)
pipeline = plain_pipeline(ArcFace(weights=None))

# The benchmark's options.
data = ["face.npz"]
schemes = ["paper"]
pairs = "paper"
