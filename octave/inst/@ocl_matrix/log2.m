## log2 for OCL matrices. The logarithm runs on the device, and the split into fraction and exponent on the host.

function varargout = log2 (varargin)
  if (nargout < 2)
    varargout = {builtin("log2", varargin{:})};
  else
    [varargout{1:nargout}] = __ocl__ ("through_host", "log2", varargin{:});
  endif
endfunction
