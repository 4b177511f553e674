"""A page that segments an uploaded scan."""
import numpy as np
import streamlit as st

from segmentation.model import load_model, segment

st.title("Spleen segmentation")
model = st.cache_resource(load_model)()
upload = st.file_uploader("Scan", type="npy")
if upload:
    st.image(segment(model, np.load(upload)))
