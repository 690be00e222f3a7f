## Compares arrayfun on OCL matrices with the host's. Each kernel takes a second to build, so one does many things.
## Without `is_thorough`, only the programs run.
function check_arrayfun (is_thorough)
  warning ("off", "Octave:possible-matlab-short-circuit");
  check_programs_as_written ();
  expect_same (@(x) sqrt (x) + 1, 1, [4, -4]);
  if (is_thorough)
    check_language ();
    check_captures ();
    check_failures ();
    check_complex_results ();
    check_redefinition ();
    check_options ();
  endif
endfunction

## The host's arrayfun does not broadcast, so its inputs are stretched first. Each input that is no scalar is uploaded.
function expect_same (f, count, varargin)
  blank = 0;
  for each = varargin
    blank = blank + zeros (size (each{1}));
  endfor
  stretch = @(x) repmat (x, size (blank) ./ size (x, 1:ndims (blank)));
  [wanted{1:count}] = arrayfun (f, cellfun (stretch, varargin, "UniformOutput", false){:});
  is_matrix = cellfun (@numel, varargin) > 1;
  varargin(is_matrix) = cellfun (@gpuArray, varargin(is_matrix), "UniformOutput", false);
  [got{1:count}] = arrayfun (f, varargin{:});
  for k = 1:count
    try
      assert (isgpuarray (got{k}));
      host = gather (got{k});
      assert (class (host), class (wanted{k}));
      if (isfloat (host))
        assert (host, wanted{k}, 16 * eps (class (host)) * (1 + min (abs (wanted{k}), realmax (class (host)))));
      else
        assert (host, wanted{k});
      endif
    catch failure
      error ("%s, output %d: %s", func2str (f), k, failure.message);
    end_try_catch
  endfor
endfunction

function check_programs_as_written ()
  expect_same (@escape_time, 1, -2:0.25:1, (-1:0.25:1)', 30);

  board = mod (magic (7), 3) == 0;
  [on_device, n] = deal (gpuArray (board), rows (board));
  for generation = 1:3
    board = arrayfun (@(r, c) next_cell (board, r, c), repmat ((1:n)', 1, n), repmat (1:n, n, 1));
    on_device = arrayfun (@(r, c) next_cell (on_device, r, c), gpuArray ((1:n)'), 1:n);
  endfor
  assert (gather (on_device), board);

  ## Black and Scholes give the price of this call, and 40,000 paths have a standard error of 0.074.
  option = struct ("strike", 100, "rate", 0.05, "volatility", 0.2, "years", 1);
  start = gpuArray (100 * ones (40000, 1));
  price = @() gather (arrayfun (@(s) payoff (s, option, 8), start));
  randn ("state", 1);
  [first, second] = deal (price (), price ());
  assert ([mean(first), mean(second)], [10.4506, 10.4506], 0.3);
  assert (abs (corr (first, second)) < 0.03);
  randn ("state", 1);
  assert (price (), first);
endfunction

function check_complex_results ()
  x = [-Inf, -2.5, -1, -0.5, 0, 0.5, 1, 2.5, Inf, NaN];
  many = @(x) deal (sqrt (x), log (x), log2 (x), log10 (x), log1p (x), acosh (x), atanh (x), gammaln (x));
  expect_same (many, 8, x);
  expect_same (@(x) deal (asin (x), acos (x), sqrt (sqrt (x))), 3, x);
  expect_same (@(x, y) deal (x ^ y, x ^ 0.5, asin (x), acos (x)), 4, single ([-2.5, -0.5, 0.5, 4]), [2; 0.5; -1.5]);
  ## A result that is real again has a real type, and mixes with integers.
  expect_same (@(x) deal (int8 (3) * abs (sqrt (x)), sqrt (x ^ 2) * int8 (2), mod (sqrt (abs (x)), 2), sqrt (x)), 4, [-9, 4]);
  assert (typeinfo (arrayfun (@(x) sqrt (x) ^ 2, gpuArray ([-9, 4]))), "ocl matrix");
  ## A number without an imaginary part is multiplied as a real.
  expect_same (@(z, w) deal (z * w, z * real (w), z ^ 2), 3, [2, Inf, 1 + 1i], [3; Inf; 2 - 1i]);

  ## The numbers that were drawn do not depend on whether the result is complex.
  draw = @(x) gather (arrayfun (@(x) sqrt (x) + rand (), gpuArray ([x, 1])))(2);
  rand ("state", 1);
  first = draw (1);
  rand ("state", 1);
  assert (draw (-1), first);

  for f = {@not, @(x) x & 1, @(x) 1 | x}
    expect_error (@() arrayfun (f{1}, gpuArray ([1, NaN])), "NaN to logical");
  endfor
endfunction

function count = escape_time (x, y, most)
  c = complex (x, y);
  z = 0;
  count = 0;
  while (count < most && z * conj (z) <= 4)
    z = z^2 + c;
    count++;
  endwhile
endfunction

function lives = next_cell (board, r, c)
  around = -board(r, c);
  for i = max (r - 1, 1):min (r + 1, rows (board))
    for j = c - 1:c + 1
      around += board(i, mod (j - 1, end) + 1);
    endfor
  endfor
  lives = around == 3 || (board(r, c) && around == 2);
endfunction

function value = payoff (price, option, steps)
  dt = option.years / steps;
  for k = 1:steps
    price *= exp ((option.rate - option.volatility^2 / 2) * dt + option.volatility * sqrt (dt) * randn ());
  endfor
  value = exp (-option.rate * option.years) * max (price - option.strike, 0);
endfunction

function check_language ()
  expect_same (@control_flow, 9, reshape (0:23, 2, 1, 3, 4), [1, 2.5, -3], cat (4, 1, 2, 3, 4));
  reals = [-Inf, -300.5, -2.5, -1, 0, 0.3, 2, 7, 1e19, NaN]';
  expect_same (@with_integers, 12, int8 ([-128, -7, 0, 1, 100, 127]), reals, reshape (intmax ("int64") - [0, 9], 1, 1, 2));
  expect_same (@with_floats, 10, single ([-2.5, -1, 0, 0.3, 2]), [-3; 0.1; 2], reshape ([1 + 2i, -2, -0.5i], 1, 1, 3));
endfunction

function [steps, total, kind, last, early, counted, applied, gaps, class_by_path] = control_flow (n, x, k)
  steps = 0;
  m = n + 1;
  do
    if (mod (m, 2) == 0)
      m /= 2;
      continue;
    elseif (m == 1)
      break;
    endif
    m = 3 * m + 1;
  until (++steps >= 6)
  total = 0;
  for t = 0:0.1:k / 10
    total += t;
  endfor
  for last = int8 (n):-2:-1
  endfor
  switch (n)
    case {1, 2, k + 4}
      kind = uint8 (1);
    case {x, 9}
      kind = uint8 (2);
    case {11, 12}
      class = uint8 (3);
      kind = class;
    otherwise
      kind = uint8 (n > 20 | n / x < 0);
  endswitch
  early = first_divisor (n + 2) + first_divisor (n, 3);
  [~, counted] = count_outputs ();
  counted += steps++ * 10 + steps;
  scale = @(y) y * x + k;
  x = 0;
  applied = twice (scale, n) + feval (@twice, @abs, -k) + deg2rad (x);
  gaps = polyval ([1, -2, 0.5], k);
  gaps(n > 7) = -gaps(n > 7);
  for weight = [3, 1, 4]
    gaps = gaps * 10 + weight * xor (n > 5, weight > 2);
  endfor
  class_by_path = single (n) / 3;
  if (n > 10)
    class_by_path = merge (n > 20, int8 (n), n / 7);
  endif
endfunction

function d = first_divisor (n, start)
  if (nargin < 2)
    start = 2;
  endif
  for d = start:1e9
    if (mod (n, d) == 0)
      return;
    elseif (d > n)
      d = -1;
      return;
    endif
  endfor
endfunction

function [a, b] = count_outputs ()
  [a, b] = deal (0, nargout);
endfunction

function y = twice (f, x)
  y = f (f (x));
endfunction

function [a, b, c, d, e, f, g, h, i, j, k, l] = with_integers (n, x, long)
  [a, b, c, d] = deal (n + x, n * x, x / n, n / int8 (-2));
  [e, f, g] = deal (-n, abs (n) ^ 2, mod (n, int8 (5)) + rem (n, 3));
  [h, i, j] = deal (uint8 (x), max (n, 2.5), n < x);
  [k, l] = deal (long - x, long / int64 (n));
endfunction

function [a, b, c, d, e, f, g, h, i, j] = with_floats (s, x, z)
  [a, b, c] = deal (s * x, mod (s, x) + rem (x, s), min (x, s / s));
  [d, e, f] = deal (round (s) + fix (x), abs (x) ^ 0.3 + x ^ 3, z / x + sqrt (z'));
  [g, h, i] = deal (z < x, (s > 0) + true, isreal (z) & isa (s, "single"));
  j = zeros (1, class (s)) + cast (x, "like", s) * eps (x) / eps;
endfunction

function check_captures ()
  table = int16 (magic (4)(:, 1:3));
  for scale = [2, -0.5]
    turned = gpuArray (table')';
    pick = @(t) @(k) scale * t(k) + t(end, 1 + mod (k, 3)) + numel (t);
    assert (gather (arrayfun (pick (turned), gpuArray (1:12))), arrayfun (pick (table), 1:12));
    table = [table; table];
  endfor
  expect_error (@() arrayfun (pick (turned), gpuArray ([1, 25])), "an index of 't' is out of bound");
  expect_error (@() arrayfun (pick (turned), gpuArray ([1, 0])), "an index of 't' is not a positive integer");
  expect_error (@() arrayfun (pick (turned), gpuArray ([1.5, 1])), "an index of 't' is not a positive integer");
  X = gpuArray (magic (4));
  assert (gather (arrayfun ("minus", X(4:-1:1, 2:3)', X(2, :))), magic (4)(4:-1:1, 2:3)' - magic (4)(2, :));
  assert (gather (arrayfun (@(x) x, gpuArray (zeros (0, 3)))), zeros (0, 3));
endfunction

function y = fragile (x)
  if (x == 1)
    error ("ferry:test", "%d%% \"wrong\"", 100);
  elseif (x == 2)
    y = int8 (x) + int16 (x);
  elseif (x - 3)
    y = x;
  endif
endfunction

function y = recursive (n)
  y = n < 1 || recursive (n - 1);
endfunction

function y = printing (x)
  y = x;
  disp (x);
endfunction

function y = with_vector (x)
  y = [x, x](1);
endfunction

function check_failures ()
  try_on = @(x) gather (arrayfun (@fragile, gpuArray ([5, x])));
  try
    try_on (1);
  catch failure
  end_try_catch
  assert ({failure.identifier, failure.message}, {"ferry:test", "100% \"wrong\""});
  expect_error (@() try_on (2), "fragile, line ");
  expect_error (@() try_on (3), "'y' has no value");
  expect_error (@() try_on (NaN), "NaN to logical");
  assert (try_on (4), [5, 4]);

  X = gpuArray (1:3);
  expect_error (@() arrayfun (@recursive, X), "recursive calls itself");
  expect_error (@() arrayfun (@printing, X), "a kernel has no disp; gather");
  expect_error (@() arrayfun (@with_vector, X), "cannot compile with_vector, line ");
  expect_error (@() arrayfun (@(x) x + X, X), "a 1x3 matrix");
  expect_error (@() arrayfun (@(x) no_such_function (x), X), "'no_such_function' is undefined");
  expect_error (@() arrayfun (@fragile, X, X), "too many inputs");
  expect_error (@() arrayfun (@plus, X, 1:2), "do not broadcast");
endfunction

function check_redefinition ()
  X = gpuArray (1:3);
  f = @(x) arrayfun_probe (x);
  for factor = [2, 3, 2]
    eval (sprintf ("function y = arrayfun_probe (x), y = %d * x; end", factor));
    assert (gather (arrayfun (f, X)), factor * (1:3));
  endfor
endfunction

function check_options ()
  cells = arrayfun (@(x) [x, x], gpuArray (1:2), "UniformOutput", false);
  assert (cellfun (@gather, cells, "UniformOutput", false), {[1, 1], [2, 2]});
  expect_error (@() arrayfun (@sin, gpuArray (1), "Color", 1), "Color");
endfunction
