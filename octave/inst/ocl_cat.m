## A = ocl_cat (DIM, A1, A2, ...)
##
## Join matrices along the dimension DIM, as cat does, into an OCL matrix.
##
## See also: oclArray.

function A = ocl_cat (varargin)
  narginchk (2, Inf);
  A = oclArray (cat (varargin{:}));
endfunction
