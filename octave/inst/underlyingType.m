## NAME = underlyingType (A)
##
## The class of gather (A), such as "single" or "logical".
##
## See also: classUnderlying, isaUnderlying, isgpuarray.

function name = underlyingType (A)
  narginchk (1, 1);
  name = merge (islogical (A), "logical", class (A)(1 + 4 * isgpuarray (A):end));
endfunction
