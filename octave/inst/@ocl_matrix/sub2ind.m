## sub2ind for OCL matrices. It runs on their device.

function places = sub2ind (dims, varargin)
  sizes = double (dims);
  is_valid = numel (varargin) == numel (sizes) && size_equal (varargin{:}) && ! isempty (varargin{1});
  places = 1;
  for k = 1:numel (varargin) * is_valid
    each = ocl_double (varargin{k});
    is_valid = is_valid && isreal (each) && all (each(:) >= 1 & each(:) <= sizes(k) & each(:) == fix (each(:)));
    places += (each - 1) * prod (sizes(1:k - 1));
  endfor
  if (! is_valid)
    places = __ocl__ ("through_host", "sub2ind", dims, varargin{:});
  endif
endfunction
