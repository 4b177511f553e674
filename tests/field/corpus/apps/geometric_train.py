"""Trains a graph network on the karate club."""
import torch
from torch_geometric.datasets import KarateClub
from torch_geometric.nn import GCN

graph = KarateClub()[0].to("cuda")
model = GCN(graph.num_features, 16, num_layers=2, out_channels=4).cuda()
optimizer = torch.optim.Adam(model.parameters())
for _ in range(200):
    optimizer.zero_grad()
    torch.nn.functional.cross_entropy(model(graph.x, graph.edge_index), graph.y).backward()
    optimizer.step()
