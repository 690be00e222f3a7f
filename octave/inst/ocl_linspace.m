## A = ocl_linspace (FIRST, LAST, N = 100)
##
## Make an OCL row of N evenly spaced doubles. For N below 2 it holds only LAST.
##
## See also: ocl_logspace.

function A = ocl_linspace (varargin)
  A = __ocl__ ("ocl_linspace", varargin{:});
endfunction
