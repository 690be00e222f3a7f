## TF = existsOnGPU (A)
##
## True if A is an OCL matrix whose context has not been destroyed.
##
## See also: isgpuarray, gpuDevice.

function tf = existsOnGPU (varargin)
  tf = __ocl__ ("exists", varargin{:});
endfunction
