## accumarray for OCL matrices. Sums, minima and maxima run on the device.

function A = accumarray (varargin)
  [subs, values, dims, how, filler, is_sparse] = [varargin, cell(1, 6)]{1:6};
  name = "sum";
  if (! isempty (how))
    name = merge (is_function_handle (how), @() func2str (how), @() "") ();
  endif
  if (isempty (filler))
    filler = 0;
  endif
  if (isnumeric (subs) && ismatrix (subs))
    subs = cellfun (@(k) subs(:, k), num2cell (1:columns (subs)), "UniformOutput", false);
  endif

  is_usual = nargin <= 6 && any (strcmp (name, {"sum", "min", "max"})) && ! any (is_sparse) && ! isempty (values) ...
             && (isnumeric (values) || islogical (values) && strcmp (name, "sum")) && isscalar (filler) && isreal (filler) ...
             && (isreal (values) || strcmp (name, "sum")) && iscell (subs) && ! isempty (subs);
  if (is_usual)
    [places, dims] = linear_places (subs, double (dims));
    is_usual = ! isempty (places) && any (numel (values) == [1, numel(places)]);
  endif
  if (is_usual)
    A = reshape (__ocl__ ("accumulate", name, places, values, prod (dims), filler), dims);
  else
    A = __ocl__ ("through_host", "accumarray", varargin{:});
  endif
endfunction

## PLACES is empty unless the subscripts are valid and fit the size.
function [places, dims] = linear_places (subs, dims)
  places = [];
  largest = zeros (1, numel (subs));
  for k = 1:numel (subs)
    each = subs{k} = gpuArray (subs{k}(:));
    if (isempty (each) || ! isnumeric (each) || ! isreal (each) || ! size_equal (each, subs{1}) ...
        || ! all (each >= 1 & each == fix (each) & each < flintmax ()))
      return;
    endif
    largest(k) = double (max (each));
  endfor
  if (isempty (dims))
    dims = [largest, ones(1, isscalar (largest))];
  endif
  limits = merge (isscalar (subs), prod (dims), dims(:)');
  if (isscalar (dims) || ! size_equal (limits, largest) || any (largest > limits))
    return;
  endif
  places = as_index (subs{1});
  for k = 2:numel (subs)
    places += (as_index (subs{k}) - 1) * int64 (prod (dims(1:k - 1)));
  endfor
endfunction
