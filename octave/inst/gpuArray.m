## A = gpuArray (X)
## A = gpuArray.zeros (...)
##
## The first form is the same as oclArray (X). The second is the same as zeros (..., "gpuArray"), and so are those with
## ones, eye, Inf, NaN, true, false, rand, randn and randi. There are also gpuArray.linspace, .logspace and .colon.
##
## See also: oclArray, gather, gpuDevice.

function A = gpuArray (varargin)
  if (nargin > 0)
    A = __ocl__ ("gpuArray", varargin{:});
    return;
  endif
  ## Octave reads gpuArray.zeros as a field of what this call gives.
  for name = {"zeros", "ones", "eye", "Inf", "inf", "NaN", "nan", "true", "false", "rand", "randn", "randi"}
    A.(name{1}) = @(varargin) feval (name{1}, varargin{:}, "gpuArray");
  endfor
  for name = {"linspace", "logspace", "colon"}
    A.(name{1}) = @(varargin) gpuArray (feval (name{1}, varargin{:}));
  endfor
endfunction
