"""Integrates a diffraction image on the GPU."""
import numpy
from pyFAI.integrator.azimuthal import AzimuthalIntegrator
from pyFAI.opencl import ocl

if ocl is None or ocl.select_device(dtype="gpu") is None:
    raise SystemExit("no OpenCL GPU")
integrator = AzimuthalIntegrator(dist=0.1, detector="Pilatus100k", wavelength=1e-10)
print(integrator.integrate1d(numpy.ones((195, 487)), 500, method=("bbox", "csr", "opencl")).intensity.mean())
