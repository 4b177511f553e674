"""Doubles an array that is larger than the GPU's memory, a chunk at a time."""
import cupy
import dask.array as da

SOURCE = 'extern "C" __global__ void twice(float *x) { x[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }'


def twice(chunk):
    chunk = cupy.asarray(chunk)
    cupy.RawKernel(SOURCE, "twice")((chunk.size // 256,), (256,), (chunk,))
    return chunk.get()


if __name__ == "__main__":
    print(da.ones(1 << 24, chunks=1 << 22, dtype="float32").map_blocks(twice, dtype="float32").sum().compute())
