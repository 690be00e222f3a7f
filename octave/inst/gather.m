## X = gather (A)
##
## Copy the OCL matrix A to the host, in the same class. Any other value is returned as it is.
##
## See also: oclArray.

function X = gather (varargin)
  X = __ocl__ ("gather", varargin{:});
endfunction
