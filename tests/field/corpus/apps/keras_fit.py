"""Fits a small classifier, on whichever back end Keras is told to use."""
import keras
import numpy as np

with keras.device("gpu:0"):
    model = keras.Sequential([keras.Input((20,)), keras.layers.Dense(64, activation="relu"), keras.layers.Dense(1)])
    model.compile(optimizer="adam", loss="mse")
    model.fit(np.random.rand(256, 20), np.random.rand(256), epochs=3)
