"""compile.py PACKAGE SM...: runs that package's own compiler as the package would for each GPU.

Prints "compiled SM cubin|ptx TARGET VERSION" for each GPU that it could compile for.
"""
import ctypes
import re
import sys


def described(ptx):
    target = re.search(r"\.target sm_(\d+)", ptx)[1]
    return "ptx", target, re.search(r"\.version ([\d.]+)", ptx)[1]


def pycuda(sm):
    from pycuda.compiler import compile

    import double

    assert compile(double.SOURCE, arch=f"sm_{sm}", cache_dir=False).startswith(b"\x7fELF")
    return "cubin", sm, 0


def numba(sm):
    from numba import cuda, int64, uint8
    from numba.cuda.cudadrv.runtime import runtime

    import render

    # CUDA 11's runtime tells its version only when there is a GPU.
    runtime.get_version = lambda: (11, 8)
    return described(cuda.compile_ptx(render.shade.py_func, (uint8[:, :], int64), cc=divmod(sm, 10))[0])


def cupy(sm):
    """CuPy asks NVRTC for a cubin, for every GPU that NVRTC knows."""
    from cupy.cuda.compiler import _NVRTCProgram

    import scale

    assert _NVRTCProgram(scale.SOURCE, method="cubin").compile((f"-arch=sm_{sm}",))[0].startswith(b"\x7fELF")
    return "cubin", sm, 0


def thinc(sm):
    """Thinc's own kernels, which CuPy compiles."""
    from cupy.cuda.compiler import _NVRTCProgram
    from thinc.backends._custom_kernels import KERNELS_LIST, KERNELS_SRC

    program = _NVRTCProgram(KERNELS_SRC, name_expressions=KERNELS_LIST[:1], method="cubin")
    assert program.compile((f"-arch=sm_{sm}", "--std=c++11"))[0].startswith(b"\x7fELF")
    return "cubin", sm, 0


def openmm(sm):
    """OpenMM needs a GPU before it compiles, so this makes the calls of its CudaContext::createModule."""
    nvrtc = ctypes.CDLL("libnvrtc.so.12")
    count, program, size = ctypes.c_int(), ctypes.c_void_p(), ctypes.c_size_t()
    nvrtc.nvrtcGetNumSupportedArchs(ctypes.byref(count))
    known = (ctypes.c_int * count.value)()
    nvrtc.nvrtcGetSupportedArchs(known)
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), b"__global__ void f(float *x) { *x = 1; }", None, 0, None, None)
    option = f"--gpu-architecture=compute_{min(sm, max(known))}".encode()
    assert nvrtc.nvrtcCompileProgram(program, 1, (ctypes.c_char_p * 1)(option)) == 0
    nvrtc.nvrtcGetPTXSize(program, ctypes.byref(size))
    ptx = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetPTX(program, ptx)
    return described(ptx.value.decode())


for word in sys.argv[2:]:
    try:
        print("compiled", word, *globals()[sys.argv[1]](int(word)))
    except Exception as error:
        print("failed", word, repr(error))
