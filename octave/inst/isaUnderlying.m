## TF = isaUnderlying (A, NAME)
##
## The same as isa (gather (A), NAME), with no copy.
##
## See also: underlyingType.

function tf = isaUnderlying (A, name)
  narginchk (2, 2);
  if (isgpuarray (A))
    A = cast (0, underlyingType (A));
  endif
  tf = isa (A, name);
endfunction
