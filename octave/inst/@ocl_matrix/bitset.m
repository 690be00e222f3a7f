## bitset for OCL matrices. It runs on their device.

function y = bitset (x, place, value = true)
  narginchk (2, 3);
  [is_mismatched, ~] = common_size (x, place, value);
  if (is_mismatched || isempty (x) || ! isreal (x) || any (x(:) < 0))
    y = __ocl__ ("through_host", "bitset", x, place, value);
    return;
  endif
  ## The host checks the class and the places.
  bitset (cast (0, underlyingType (x)), gather ([min(place(:)), max(place(:))]));
  bit = bitshift (gpuArray (cast (1, underlyingType (x))), place - 1);
  y = bitor (x, bit) - bit .* ! value;
endfunction
