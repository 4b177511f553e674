"""Trains a classifier on a folder of pictures."""
import torch
from fastai.vision.all import ImageDataLoaders, Resize, accuracy, resnet18, vision_learner

torch.cuda.set_device(0)
pictures = ImageDataLoaders.from_folder("/data", valid_pct=0.2, item_tfms=Resize(224))
vision_learner(pictures, resnet18, pretrained=False, metrics=accuracy).fit_one_cycle(5)
