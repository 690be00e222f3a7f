## Complex arithmetic beside infinities, NaNs and zeros.
function check_complex ()
  check_narrowed ();
  check_infinities ();
  check_functions_at_the_limits ();
endfunction

## The host makes a result real only if none of its elements has an imaginary part, so each call is tried both ways.
function check_narrowed ()
  for last = [2, 2 + 1i]
    z = [1, -3, 0, Inf, NaN, last] + 1i;
    w = [2i, Inf, 1, 3, 0, 1];
    for f = {@(y) y * Inf, @(y) NaN * y, @(y) y / 0, @(y) y ./ [0, -0, 1, 2, NaN, 0], @(y) y .* y, @(y) y .^ 2, @(y) y .* (y + 1), ...
             @(y) y .* w, @(y) w .* y, @(y) 1 ./ y, @(y) 1 ./ -y, @(y) w ./ y, @(y) y ./ w, @(y) y ./ y, @(y) y ./ (y - 1), @(y) y .^ -1, ...
             @(y) y(end) * Inf, @(y) y(1) / 0, @(y) y([1, end]) * [Inf; 1], @(y) [Inf, 1] * y([1, end]).', @(y) diag (y([1, end])) * [Inf; 1], ...
             @(y) sqrt ([-y([1, end]), 1i]), @(y) single (y) * Inf}
      expect_alike (@(z) f{1} (z - 1i), z);
    endfor
  endfor
  for f = {@(y) y .^ 3, @(y) y .^ -2, @(y) y .^ 101, @(y) y .^ [3; -1], @prod, @cumprod, @(y) dot (y, y), @(y) kron (y, y), @(y) conv (y, y), ...
           @(y) filter (y, 1, y), @(y) polyval (y, y), @(y) y.' * y, @(y) cross (y(1:3), y(2:4)), @(y) atan2 (y, 1), @(y) complex (y, 1), ...
           @sign, @exp, @expm1, @sin, @cos, @tan, @sinh, @cosh, @tanh, @atan, @asinh, @sum, @mean, @sumsq, @cumsum, @var, @round}
    expect_alike (@(z) f{1} (z - 1i), [1, -1, Inf, 1e200, 0, -Inf, NaN] + 1i);
    expect_alike (@(z) f{1} (z - 1i), [-1e200, -1e200, 3, 2] + 1i);
  endfor
  for f = {@(z) (z - z + 1) * Inf, @(z) (z .* conj (z)) / 0, @(z) ifft (fft (real (z))) ./ 0, @(z) sqrt (conj (z) - 9), @(z) sqrt (-9 - z)}
    expect_alike (f{1}, [1 + 2i, 3, -1]);
  endfor
  expect_alike (@(y) complex (y) * Inf, [1, 2]);
  expect_alike (@(z) z * [Inf; 1], [1 + 1i, 2 + 1i]);
endfunction

function check_infinities ()
  parts = [0, -0, 1, -2, 1e200, Inf, -Inf, NaN];
  z = complex (repmat (parts, 8, 1), repmat (parts', 1, 8))(:);
  expect_alike (@times, z, z.');
  expect_alike (@(y) y .* y, z);
  expect_alike (@(y) abs (y .^ 2), z);
  expect_alike (@(a, b) abs (a ./ b), z, z.');
  expect_alike (@rdivide, [1 + 1i; complex(Inf, Inf)], [-0, 1i, 2, complex(Inf, -Inf)]);
  expect_alike (@(y) y .^ 0.5, [0, 1i, Inf]);
  expect_alike (@(y) y .^ -0.5, [0, 1i, Inf]);
  expect_alike (@(y) abs (y .^ -3), [0, 1i, 1e200 + 1e200i]);
  expect_alike (@(a, b) abs (arrayfun (@times, a, b)), repmat (z, 1, 64), repmat (z.', 64, 1));
  expect_alike (@(a, b) abs (arrayfun (@rdivide, a, b)), repmat (z, 1, 64), repmat (z.', 64, 1));
  ## A point that has escaped stays outside.
  expect_alike (@escaped, [2 + 1i, 0.1i, -1 + 1.5i]);
endfunction

## An infinite complex number has no one direction, so only its magnitude counts.
function check_functions_at_the_limits ()
  parts = [0, -0, 1e-310, -0.5, 1, -2, 710.2, -1e200, realmax, Inf, -Inf, NaN];
  z = complex (repmat (parts, 12, 1), repmat (parts', 1, 12))(:);
  settled = @(y) merge (isinf (y), Inf, merge (isnan (y), NaN, y));
  for f = {@sqrt, @exp, @expm1, @log, @log1p, @sin, @cos, @tan, @sinh, @cosh, @tanh, @asin, @acos, @atan, @asinh, @acosh, @atanh}
    expect_alike (@(y) settled (f{1} (y)), z);
    expect_alike (@(y) settled (arrayfun (f{1}, y)), z);
  endfor
  expect_alike (@(y) settled (arrayfun (@(x) x ^ 0.5, y)), [complex(0, Inf), complex(-2, -Inf), 1i]);
  expect_alike (@(y) settled (arrayfun (@(x) x ^ 3, y)), [realmax + realmax * 1i, 1i]);
  expect_alike (@(y) arrayfun (@sign, y), [Inf, -Inf, 1i]);
endfunction

function is_out = escaped (c)
  z = c;
  for step = 1:20
    z = z .^ 2 + c;
  endfor
  is_out = abs (z) > 2;
endfunction
