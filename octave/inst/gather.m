## X = gather (A)
## [X, Y, ...] = gather (A, B, ...)
##
## Copy each OCL matrix to the host, in the same class. Any other value is returned as it is.
##
## See also: oclArray.

function varargout = gather (varargin)
  [varargout{1:max (nargout, 1)}] = __ocl__ ("gather", varargin{:});
endfunction
