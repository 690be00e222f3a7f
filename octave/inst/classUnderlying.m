## NAME = classUnderlying (A)
##
## The same as underlyingType (A).

function name = classUnderlying (varargin)
  name = underlyingType (varargin{:});
endfunction
