"""A torch model of images: `cancelable extract faces my_model.py -o faces.npz`."""

import timm
import torch
from torchvision import transforms

from bob.bio.cancelable.extractor import open_image

# This one has seen only ImageNet. Put your own network, and its preprocessing, in its place.
model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0).eval()
prepare = transforms.Compose(
    [
        transforms.Resize((224, 224)),
        transforms.ToTensor(),
        transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    ]
)


@torch.inference_mode()
def embed(paths):
    return model(torch.stack([prepare(open_image(path)) for path in paths]))
