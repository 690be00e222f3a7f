## Results whose class, or whose being an error, depends on the values.
function check_domains (seeds = 1:40)
  check_complex_results ();
  check_real_results ();
  check_truths ();
  check_changed_matrices ();
  arrayfun (@check_random_expression, seeds);
endfunction

function check_complex_results ()
  x = [-Inf, -2.5, -1, -0.5, -0, 0, 0.5, 1, 2.5, Inf, NaN];
  for f = {@sqrt, @log, @log2, @log10, @log1p, @acos, @asin, @acosh, @atanh, @gammaln}
    expect_alike (f{1}, x);
    expect_alike (f{1}, single (x));
    expect_alike (f{1}, [1, 1]);
  endfor
  for f = {@sqrt, @acosd, @asec, @acoth, @asech, @(y) y .^ 0.5, @(y) y(1) ^ -1.5, @(y) (-2) .^ y, @(y) y .^ [2; 0.5], @(y) y .^ (y')}
    expect_alike (f{1}, [-2.5, -0.5, 0.5, 3]);
  endfor
  expect_alike (@sqrt, int8 ([-4, 9]));
  expect_alike (@power, single ([-8, 8]), 1 / 3);
  expect_alike (@power, [-8, 8], [2, 0.5]);
  ## The host takes every element through a complex logarithm, which leaves a NaN in these.
  assert (gather (gpuArray ([-1, 0, 0]) .^ [-0.5, -0.5, 0]), [-1i, 0 ^ -0.5, 0 ^ 0], eps);
endfunction

function check_real_results ()
  for f = {@(y) y, @sqrt, @log, @angle, @(y) y .^ 0.5, @(y) mod (y, 4), @unique, @(y) sortrows (y'), @(y) union (y, -7)}
    expect_alike (@(z) f{1} (-(z .* conj (z))), [1 + 2i, 3i, 1]);
  endfor
  for f = {@(y) y, @angle, @sort, @(y) y + 1}
    expect_alike (@(y) f{1} (complex (y, -0)), [-4, 1]);
  endfor
endfunction

function check_truths ()
  for f = {@not, @logical, @(y) y & 0, @(y) int8(1) | y, @(y) xor (y, 1), @(y) y || 1, @(y) merge (y, 1, 2), @(y) !(1i * y), ...
           @(y) subsasgn (y > 0, substruct ("()", {":"}), y), @(y) (y > 0) & NaN, @(y) (y > 0) | [1, NaN]}
    expect_error (@() f{1} (gpuArray ([1, NaN])), "NaN to logical");
  endfor
  for f = {@(y) y ./ y, @(y) 1 ./ y - 1 ./ y, @(y) y .* Inf, @(y) sin (1 ./ y), @(y) sum ([1, -1] ./ y(1))}
    expect_error (@() ! f{1} (gpuArray ([0, 1])), "NaN to logical");
  endfor
  expect_as_host (@(y) [!y; y & 1 ./ y; max(y ./ y, 0) | 0], 1, [0, -Inf, 2]);
endfunction

## What was known of a matrix must not outlast a write to it.
function check_changed_matrices ()
  [A, B, C] = deal (gpuArray ([1, 4]), gpuArray ([1, 4]), gpuArray ([1, 4]));
  A(2) = -4;
  B(B > 1) = -4;
  part = C(2);
  negate = ocl_program ("kernel void k (global double* unused, global double* y, ulong at) { y[at] = -y[at]; }", "-cl-std=CLC++");
  negate ("k", 1, {1}, part, "slice_ofs");
  assert (gather ([sqrt(A), sqrt(B), sqrt(C), sqrt(part)]), [1, 2i, 1, 2i, 1, 2i, 2i]);
  large = ones (2 ^ 18 + 3, 1);
  large([77, end]) = [NaN, -1];
  assert (iscomplex (sqrt (gpuArray (large))));
  expect_error (@() ! gpuArray (large), "NaN to logical");
endfunction

## A range that is too narrow would hide a negative element or a NaN.
function check_random_expression (seed)
  rand ("seed", seed);
  pick = @(all) all{floor (rand () * numel (all)) + 1};
  numbers = {-Inf, -1e30, -2, -1, -1e-30, -0, 0, 1e-30, 0.5, 1, 3, 1e30, Inf, NaN};
  steps = {@plus, @minus, @times, @rdivide, @min, @max, @hypot, @(a, b) -a, @(a, b) abs (a), @(a, b) a .* a, @(a, b) a .^ 4, ...
           @(a, b) abs (a) .^ b, @(a, b) exp (a), @(a, b) log (abs (a)), @(a, b) sqrt (abs (a)), @(a, b) cos (a), @(a, b) round (a), ...
           @(a, b) cumsum (a), @(a, b) sum (a) + 0 * b, @(a, b) a(end:-1:1), @(a, b) (a > b) - 0, @(a, b) 1 ./ a};
  kind = pick ({"double", "single"});
  made = arrayfun (@(k) gpuArray (cast ([pick(numbers), pick(numbers)], kind)), 1:3, "UniformOutput", false);
  for count = 1:8
    made{end + 1} = X = cast (pick (steps) (pick (made), pick (made)), kind);
    is_complex = iscomplex (acos (X)) + 2 * iscomplex (sqrt (X));
    has_nan = false;
    try
      ! X;
    catch
      has_nan = true;
    end_try_catch
    x = gather (X);
    assert ([seed, is_complex, has_nan], [seed, any(abs (x) > 1) + 2 * any(x < 0), any(isnan (x))]);
  endfor
endfunction
