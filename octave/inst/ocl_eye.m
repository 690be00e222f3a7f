## A = ocl_eye (N)
## A = ocl_eye (M, N)
## A = ocl_eye ([M, N])
## A = ocl_eye (..., CLASS)
##
## Make an OCL matrix with ones on its diagonal. CLASS is "double" unless it is given.
##
## See also: oclArray.

function A = ocl_eye (varargin)
  A = __ocl__ ("ocl_eye", varargin{:});
endfunction
