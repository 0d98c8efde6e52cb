"""A sweep: `cancelable benchmark --config my_sweep.py`."""

data = ["synthetic-small"]
schemes = ["biohash:length=64,128,256", "iom-grp:length=32:projections=4,16"]
scenarios = ["stolen"]
repeats = 3
attacks = False
output = "sweep"
