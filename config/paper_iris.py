"""The paper's iris experiment. Set the two paths below, then run:

    cancelable train iris --directory DIR -o iris.safetensors
    cancelable extract paper_iris.py paper_iris.py -o iris.npz
    cancelable benchmark --config paper_iris.py -o results/iris

For one scheme's score file: bob bio pipeline simple paper_iris.py biohash stolen-token
"""

from bob.bio.cancelable.database import CasiaThousandDatabase
from bob.bio.cancelable.extractor import IrisDenseNet, IrisUnwrapper, plain_pipeline

# None takes the path from `bob config`.
database = CasiaThousandDatabase(directory=None)
pipeline = plain_pipeline(IrisUnwrapper.for_database(database), IrisDenseNet(weights=None))

# The benchmark's options.
data = ["iris.npz"]
schemes = ["paper"]
pairs = "paper"
