## ind2sub for OCL matrices. It runs on their device.

function varargout = ind2sub (dims, places)
  narginchk (2, 2);
  count = max (nargout, 1);
  sizes = [double(dims)(:)', ones(1, count)];
  rest = ocl_double (places);
  if (isempty (rest) || ! isreal (rest) || ! all (rest(:) >= 1 & rest(:) <= prod (sizes) & rest(:) == fix (rest(:))))
    [varargout{1:count}] = __ocl__ ("through_host", "ind2sub", dims, places);
    return;
  endif
  rest -= 1;
  for k = 1:count - 1
    varargout{k} = mod (rest, sizes(k)) + 1;
    rest = floor (rest / sizes(k));
  endfor
  varargout{count} = rest + 1;
endfunction
