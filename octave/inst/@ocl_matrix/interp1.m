## interp1 for OCL matrices. The methods "linear", "nearest", "previous" and "next" run on the device.

function yi = interp1 (varargin)
  [x, y, xi, method, outside] = usual_form (varargin);
  if (isempty (x))
    yi = __ocl__ ("through_host", "interp1", varargin{:});
    return;
  endif
  at = xi(:);
  switch (method)
    case "linear", yi = __ocl__ ("interpolate", x, y, at);
    case "nearest", yi = rows_of (y, lookup ([x(1); (x(1:end - 1) + x(2:end)) / 2], at, "l"));
    case "previous", yi = rows_of (y, lookup (x, at, "l"));
    case "next", yi = rows_of (y, rows (y) + 1 - lookup (-flipud (x), -at, "l"));
  endswitch
  if (! ischar (outside))
    yi(repmat (! (at >= x(1) & at <= x(end)), 1, columns (y))) = outside;
  endif
  if (columns (y) == 1)
    yi = reshape (yi, size (xi));
  elseif (! isvector (xi))
    yi = reshape (yi, [size(xi), columns(y)]);
  endif
endfunction

## One linear index, unlike a subscript, stays on the device.
function chosen = rows_of (y, places)
  places = as_index (places) + int64 (0:columns (y) - 1) * rows (y);
  chosen = reshape (y(places), size (places));
endfunction

## The points ascend, with a row of Y for each. X is empty for a call that is the host's.
function [x, y, xi, method, outside] = usual_form (given)
  [x, y, xi, method, outside] = deal ([], [], [], "linear", NA);
  count = find ([cellfun(@ischar, given), true], 1) - 1;
  for option = given(count + 1:end)
    if (any (strcmp (option{1}, {"linear", "nearest", "previous", "next"})))
      method = option{1};
    elseif (strcmp (option{1}, "extrap") || isnumeric (option{1}) && isscalar (option{1}))
      outside = option{1};
    else
      return;
    endif
  endfor
  if (! any (count == [2, 3]) || ! all (cellfun (@(each) isfloat (each) && ! isempty (each), given(1:count))))
    return;
  endif
  [y, xi] = deal (gpuArray (given{count - 1}), gpuArray (given{count}));
  y = merge (isvector (y), y(:), y);
  if (iscomplex (y) && isna (outside))
    outside = complex (NA, NA);
  endif
  points = gpuArray (merge (count == 3, given{1}(:), (1:rows (y))'));
  if (! ismatrix (y) || rows (y) < 2 || numel (points) != rows (y) || ! isreal (points) || ! isreal (xi))
    return;
  endif
  if (! all (diff (points) > 0))
    [points, order] = sort (points);
    y = rows_of (y, order);
    if (! all (diff (points) > 0) || any (strcmp (method, {"previous", "next", "nearest"})))
      return;
    endif
  endif
  x = points;
endfunction
