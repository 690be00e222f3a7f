## hist for OCL matrices. It counts on their device. To draw the counts, it gathers the matrices.

function varargout = hist (y, varargin)
  if (nargout == 0)
    __ocl__ ("gathering", "hist", y, varargin{:});
    return;
  endif
  is_usual = nargin <= 2 && isreal (y) && ismatrix (y) && numel (y) > 1 && all (cellfun (@isnumeric, varargin));
  if (is_usual)
    ends = y(:);
    if (isfloat (y))
      ends(isinf (ends)) = NaN;
    endif
    ends = gather ([min(ends); max(ends)]);
  endif
  if (! is_usual || any (isnan (ends)))
    [varargout{1:nargout}] = __ocl__ ("through_host", "hist", y, varargin{:});
    return;
  endif

  ## The centres depend only on the extremes, so the host can choose them.
  [~, centres] = hist (ends, cellfun (@gather, varargin, "UniformOutput", false){:});
  samples = gpuArray (merge (isvector (y), y(:), y));
  ## A value halfway between two centres counts for the lower, so the table is searched from its other end.
  borders = [-Inf, -fliplr(centres(1:end - 1) + centres(2:end)) / 2];
  bins = numel (centres) + 1 - lookup (gpuArray (borders), -cast (samples, class (borders)));
  counts = __ocl__ ("column_counts", bins .* ! isnan (samples), numel (centres));
  if (isvector (y))
    varargout = {counts.', gpuArray(centres)};
  else
    varargout = {counts, gpuArray(centres.')};
  endif
endfunction
