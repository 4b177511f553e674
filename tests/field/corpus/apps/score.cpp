// Scores a batch with LibTorch, on the GPU.
#include <ATen/ops/matmul.h>
#include <ATen/ops/rand.h>

#include <iostream>

int main() {
    const at::Tensor batch = at::rand({64, 64}, at::kCUDA);
    std::cout << at::matmul(batch, batch).sum().item<float>() << '\n';
}
