"""Trains an agent to balance a pole."""
import gymnasium as gym
import torch
from stable_baselines3 import PPO

print("training on", torch.cuda.get_device_name())
model = PPO("MlpPolicy", gym.make("CartPole-v1"), device="cuda", verbose=1)
model.learn(total_timesteps=100_000)
model.save("/tmp/agent")
