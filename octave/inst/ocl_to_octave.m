## X = ocl_to_octave (A)
##
## The same as gather (A).
##
## See also: gather, oclArray.

function X = ocl_to_octave (varargin)
  X = __ocl__ ("ocl_to_octave", varargin{:});
endfunction
