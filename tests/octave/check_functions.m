## Every function, for one class, and along each of the DIMENSIONS. Zero stands for none given.
function check_functions (kind, shapes, dimensions = 0:4)
  is_complex = any (strfind (kind, "_complex"));
  is_float = ! any (strfind (kind, "int"));

  mappers = "abs ceil fix floor round real imag conj isinf isnan isfinite sign not uminus";
  if (is_float)
    mappers = [mappers " sqrt exp log log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh arg"];
  endif
  if (is_float && ! is_complex)
    mappers = [mappers " cbrt erf erfc expm1 log1p gamma lgamma sind cosd tand cotd"];
  endif
  pairs = "plus minus times rdivide ldivide power eq ne lt le gt ge and or min max";
  if (! is_complex)
    pairs = [pairs " mod rem"];
  endif
  if (is_float)
    pairs = [pairs " hypot"];
  endif
  if (is_float && ! is_complex)
    pairs = [pairs " atan2 complex"];
  endif

  for dims = shapes
    x = sample (kind, dims{1});
    expect_each_as_host (strsplit (mappers), @(name, y) feval (name, y * scale_for (name, is_float)), x);
    expect_each_as_host (strsplit (pairs), @feval, x, sample (kind, dims{1}, 2));

    for dim = dimensions
      along = num2cell (dim(dim > 0));
      for name = strsplit ("sum prod cumsum cumprod any all")
        expect_as_host (@(y) feval (name{1}, y, along{:}), 1, x);
      endfor
      for results = 1:2
        expect_as_host (@(y) cummin (y, along{:}), results, x);
        expect_as_host (@(y) cummax (y, along{:}), results, x);
        expect_as_host (@(y) min (y, repmat ({[]}, size (along)){:}, along{:}), results, x);
        expect_as_host (@(y) max (y, repmat ({[]}, size (along)){:}, along{:}), results, x);
      endfor
      if (isempty (along) || along{1} <= ndims (x))
        expect_as_host (@(y) sort (y, along{:}), 1, x);
        expect_as_host (@(y) sort (y, along{:}, "descend"), 2, x);
        expect_as_host (@(y) diff (y, 1, along{:}), 1, x);
      endif
      expect_as_host (@(y) dot (y, y, along{:}), 1, x);
      if (is_float)
        expect_as_host (@(y) sumsq (y, along{:}), 1, x);
        expect_as_host (@(y) mean (y, along{:}), 1, x);
        expect_as_host (@(y) meansq (y, along{:}), 1, x);
        expect_as_host (@(y) std (y, 0, along{:}), 1, x);
        expect_as_host (@(y) var (y, 1, along{:}), 1, x);
      endif
    endfor

    expect_as_host (@(y) find (real (y) > 1), 1, x);
    expect_as_host (@(y) find (y, 2, "last"), 3, x);
    expect_as_host (@(y) squeeze (permute (y, [3, 1, 2])), 1, x);
    expect_as_host (@(y) ipermute (repmat (y, 2, 3), [2, 3, 1]), 1, x);
    expect_as_host (@(y) reshape (y, 1, []), 1, x);
    expect_as_host (@(y) cat (3, [y, y; y, y], [y, y; y, y]), 1, x);
    expect_as_host (@(y) y(:, :)' * y(:, :), 1, merge (is_float, x, double (x)));
    expect_as_host (@(y) y(:, :).', 1, x);
    if (is_float && ismatrix (x))
      for p = {1, 2, Inf, "fro"}
        expect_as_host (@(y) norm (y, p{1}), 1, x);
      endfor
    endif
  endfor
  expect_as_host (@ndgrid, 3, sample (kind, [1, 2]), sample (kind, [3, 1]), sample (kind, [1, 2]));
  expect_as_host (@ndgrid, 1, sample (kind, [1, 2]));
  expect_as_host (@meshgrid, 2, sample (kind, [1, 2]), sample (kind, [1, 3]));
endfunction

function scale = scale_for (name, is_float)
  scale = merge (is_float && ! strcmp (name, "acosh"), merge (name(end) == "d", 45, 0.3), 1);
endfunction

## As results of one call, element-wise functions share kernels, and most of a test's time goes to building those.
function expect_each_as_host (names, apply, varargin)
  try
    expect_as_host (@(varargin) deal (cellfun (@(name) apply (name, varargin{:}), names, "UniformOutput", false){:}), numel (names), varargin{:});
  catch failure
    error ("%s: %s", names{str2double (regexp (failure.message, 'result (\d+)', "tokens", "once"))}, failure.message);
  end_try_catch
endfunction
