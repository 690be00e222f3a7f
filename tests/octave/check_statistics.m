## Statistics, counts, sets and bits.
function check_statistics ()
  x = [3, 1, 4; 1, 5, 9; 2, 6, 5; 3, 5, 8];
  holed = x;
  holed([2, 7]) = NaN;
  check = @(f, results, varargin) expect_in_each_form (f, results, "real", varargin{:});

  check (@(y) deal (median (y), median (y, 2)), 2, holed);
  expect_as_host (@(y) deal (median (y), median (y > 100)), 2, uint8 (x * 25));
  expect_as_host (@median, 1, int8 ([-3, -128, -128, 127; -2, -127, 127, 126]));
  check (@mode, 2, holed);
  expect_as_host (@(y) mode (y, 2), 2, x);
  check (@(y) deal (quantile (y), prctile (y(:), [10, 90])), 2, holed);
  expect_as_host (@(y) deal (quantile (y, [0.3; 0.5], 2, 7), quantile (y, 0.5, 1, 2)), 2, x);
  expect_as_host (@(y) deal (var (y, [1, 2, 3, 4]), var (y, 0, "all"), std (y, 1, [1, 2])), 3, x);
  expect_in_each_form (@cov, 1, "complex", x);
  expect_as_host (@(y) deal (corrcoef (y), cov (y(:, 1), y(:, 2))), 2, x);
  expect_as_host (@corrcoef, 1, [1, 2; 1, 3; 1, 5]);
  warning ("off", "ocl:on-host", "local");
  means = {@(y) mean(y, "g"), @(y) mean(y, 2, "h")};
  if (compare_versions (version, "8", ">="))
    means = {@(y) mean(y, "all"), @(y) mean(y, 2, "omitnan"), @mad};
  endif
  for f = [means, {@(y) diff(y, 4), @(y) interp1(4:-1:1, y, [1.5, 2.5], "nearest")}]
    assert (gather (f{1} (gpuArray (x))), f{1} (x), 1e-12);
  endfor

  check (@(y) histc (y, [1, 3, 5, 8]), 2, holed);
  expect_as_host (@(y) histc (y, [1, 3, 5, 8], 2), 1, x);
  check (@(y) hist (y, 4), 2, holed);
  expect_as_host (@(y) hist (y, [1, 3, 9]), 2, x(:)');
  expect_in_each_form (@(y, k) accumarray (k, y(:)), 1, "complex", x, x(:));
  expect_as_host (@(k) deal (accumarray (k(:, 1:2), 1), accumarray (k(:, 1), k(:, 2), [2, 3], @max), ...
                             accumarray ({k(:, 1), k(:, 2)}, k(:, 3), [], @min, NaN)), 3, x);
  expect_error (@() accumarray (gpuArray ([1; 0]), 1), "positive integers");
  expect_error (@() accumarray (gpuArray ([1; 5]), 1, [2, 1]), "out of range");
  expect_as_host (@(y) ind2sub ([2, 3, 2], sub2ind ([3, 4], y, y)), 2, [1, 3]);

  expect_in_each_form (@unique, 3, "complex", x);
  expect_as_host (@(y) unique (y, "last"), 3, holed(:)');
  expect_as_host (@(y) unique (y, "stable"), 2, x);
  expect_as_host (@(y) unique (y, "rows"), 3, mod (x, 2));
  expect_as_host (@sortrows, 2, x);
  check (@ismember, 2, holed, [5, 1, NaN, 5]);
  for combine = {@union, @intersect, @setxor}
    expect_in_each_form (combine{1}, 3, "complex", x(:)', [7, 5, 1, 5]);
  endfor
  expect_in_each_form (@setdiff, 2, "complex", x, [7, 5, 1, 5]);
  expect_as_host (@(y) deal (union (y, y + 1, "rows"), setdiff (y, single ([1, 5]), "stable")), 2, x);

  for kind = {"double", "int8"}
    y = cast ([-100, 0, 77, 127], kind{1});
    expect_as_host (@(y) deal (bitand (y, 22), bitor (y, fliplr (y)), bitxor (y, true), bitshift (y, [1, 3, -2, 7]), bitget (y, 3)), 5, y);
  endfor
  expect_as_host (@(y) deal (bitcmp (y), bitset (y, 2, [0, 1, 1]), bitand (y > 2, y < 9)), 3, uint8 ([2, 4, 255]));
  expect_error (@() bitand (gpuArray (1:2), 1:3), "must match");
endfunction
