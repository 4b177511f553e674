"""A web page that classifies a picture."""
import gradio as gr
import timm
import torch
from timm.data import create_transform, resolve_model_data_config

model = timm.create_model("resnet18").eval().to("cuda")
transform = create_transform(**resolve_model_data_config(model))


@torch.inference_mode()
def classify(picture):
    return str(model(transform(picture)[None].to("cuda")).argmax().item())


gr.Interface(classify, gr.Image(type="pil"), "label").launch(server_name="0.0.0.0")
