## A = ocl_logspace (FIRST, LAST, N = 50)
##
## Make an OCL row of N doubles from 10^FIRST to 10^LAST, in equal ratios. As with logspace, a LAST of
## pi ends it at pi.
##
## See also: ocl_linspace.

function A = ocl_logspace (varargin)
  A = __ocl__ ("ocl_logspace", varargin{:});
endfunction
