## histc for OCL matrices. It runs on their device.

function [counts, bins] = histc (x, edges, varargin)
  narginchk (2, 3);
  dim = [cellfun(@gather, varargin, "UniformOutput", false), {find(size (x) > 1, 1)}]{1};
  limits = gather (edges)(:);
  if (isempty (x) || ! isreal (x) || isempty (limits) || ! isreal (limits) || ! issorted (limits) ...
      || any (isnan (limits)) || ! isscalar (dim) || ! any (dim == 1:ndims (x)))
    [counts, bins] = __ocl__ ("through_host", "histc", x, edges, varargin{:});
    return;
  endif
  bins = lookup (gpuArray (limits), x) .* (x <= limits(end));
  order = [dim, 1:dim - 1, dim + 1:ndims(x)];
  counts = __ocl__ ("column_counts", permute (bins, order)(:, :), numel (limits));
  counts = ipermute (reshape (counts, [numel(limits), size(x)(order(2:end))]), order);
endfunction
