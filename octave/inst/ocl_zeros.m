## A = ocl_zeros (N)
## A = ocl_zeros (M, N, ...)
## A = ocl_zeros ([M, N, ...])
## A = ocl_zeros (..., CLASS)
##
## Make an OCL matrix of zeros. CLASS is "double" unless it is given.
##
## See also: oclArray.

function A = ocl_zeros (varargin)
  A = __ocl__ ("ocl_zeros", varargin{:});
endfunction
