"""The network behind the page."""
import torch
from monai.networks.nets import UNet


def load_model():
    return UNet(spatial_dims=2, in_channels=1, out_channels=1, channels=(8, 16), strides=(2,)).to("cuda").eval()


@torch.no_grad()
def segment(model, scan):
    return model(torch.as_tensor(scan, device="cuda")[None, None]).sigmoid()[0, 0].cpu().numpy()
