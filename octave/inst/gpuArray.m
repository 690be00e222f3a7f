## A = gpuArray (X)
##
## The same as oclArray (X).
##
## See also: oclArray, gather.

function A = gpuArray (varargin)
  A = __ocl__ ("gpuArray", varargin{:});
endfunction
