"""The finger-vein extractor of Kuzu et al. (2020)."""

from .base import TrainedNetwork


class VeinDenseNet(TrainedNetwork):
    """A modified DenseNet-161 on the whole image: 1024 features of unit length."""

    modality = "vein"
