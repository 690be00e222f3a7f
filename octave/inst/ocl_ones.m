## A = ocl_ones (N)
## A = ocl_ones (M, N, ...)
## A = ocl_ones ([M, N, ...])
## A = ocl_ones (..., CLASS)
##
## Make an OCL matrix of ones. CLASS is "double" unless it is given.
##
## See also: oclArray.

function A = ocl_ones (varargin)
  A = __ocl__ ("ocl_ones", varargin{:});
endfunction
