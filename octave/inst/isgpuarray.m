## TF = isgpuarray (X)
##
## True if X is an OCL matrix.
##
## See also: oclArray.

function tf = isgpuarray (varargin)
  narginchk (1, 1);
  tf = strncmp (class (varargin{1}), "ocl_", 4);
endfunction
