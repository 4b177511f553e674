#include <cstdio>

__global__ void square(int *value)
{
    *value *= *value;
}

int main()
{
    int value = 7, *on_gpu = nullptr;
    cudaMalloc(&on_gpu, sizeof value);
    cudaMemcpy(on_gpu, &value, sizeof value, cudaMemcpyHostToDevice);
    square<<<1, 1>>>(on_gpu);
    const cudaError_t result = cudaMemcpy(&value, on_gpu, sizeof value, cudaMemcpyDeviceToHost);
    std::printf("7 squared is %d (%s)\n", value, cudaGetErrorName(result));
    return result != cudaSuccess;
}
