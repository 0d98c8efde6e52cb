"""For each built-in scheme, what a template under a known key says about its embedding."""

from ...schemes import BioHash, BloomFilter, IoMGRP, IoMURP, MLPHash, RandHash
from .base import Channel
from .bits import BioHashChannel, RandHashChannel
from .bloom import BloomChannel
from .indices import GRPChannel, URPChannel
from .perceptron import MLPChannel

CHANNELS: dict[type, type[Channel]] = {
    BioHash: BioHashChannel,
    MLPHash: MLPChannel,
    BloomFilter: BloomChannel,
    IoMGRP: GRPChannel,
    IoMURP: URPChannel,
    RandHash: RandHashChannel,
}

__all__ = ["CHANNELS", "Channel"]
