## Where OCL matrices differ from the host's, and how the two mix.
function check_rules ()
  A = ocl_int8 ([100, -7, 7]);
  assert ({class(A), typeinfo(A), isnumeric(A), isreal(A), isinteger(A)}, {"ocl_int8", "ocl int8 matrix", true, true, true});
  assert (typeinfo (ocl_single (1i)), "ocl float complex matrix");
  assert (gather (A + A), int8 ([127, -14, 14]));
  assert (gather (A / 2.4), int8 ([42, -3, 3]));
  assert (gather (A ./ (A - A)), int8 ([127, -128, 127]));
  assert (gather (A * A'), int8 (127));
  assert (gather (ocl_int64 ([2 ^ 53, 1; -2 ^ 62, 0]) * ocl_int64 ([4; 1])), [int64(2) ^ 55 + 1; intmin("int64")]);
  assert (gather (ocl_int64 (5) * -0.5), int64 (-3));
  assert ({class(A < 0), islogical(A < 0), isinteger(A < 0), gather(A < 0)}, {"ocl_int8", true, false, [false, true, false]});
  [least, place] = min (oclArray ([NaN, 6, 2.5, NaN, 2.5; NaN(1, 5)]), [], 2);
  assert ({gather(least), gather(place)}, {[2.5; NaN], [3; 1]});
  ## Complex results without imaginary parts are ordered as reals.
  expect_as_host (@(z) deal (z * z' - 100 > 0, max (z * z' - 100, 0), -z .* conj (z) < 0), 3, [1 + 2i, -3 + 1i]);
  for f = {@max, @cummin, @sort}
    expect_as_host (@(z) f{1} (-z .* conj (z)), 2, [1 + 2i, -3 + 1i, 2i]);
  endfor
  marks = gpuArray ([0, 1, 1, 0; 0, 0, 0, 0]);
  assert (gather ([findfirst(marks, 2), findlast(marks, 2)]), int64 ([2, 3; 0, 0]));

  expect_as_host (@(y) y + int8 ([100; -128]), 1, int8 ([100, -7, 7]));
  expect_as_host (@(y) y - [intmax("int64"); 1], 1, int64 ([-5, 9007199254740993]));
  expect_as_host (@(y) [0.5, NaN, 300] .* y, 1, uint8 ([5, 7, 7]));
  expect_as_host (@(y, z) [y .* z'; z, true], 1, [1, 2, 3], single ([4, 5]));
  expect_as_host (@(y) eye (2) * y ^ 3 + mod (y / 10, 0.1), 1, [1, 2; 3, 4]);
  expect_as_host (@(y) sort (y, "descend"), 2, [1, NaN, 3, 1]);
  expect_as_host (@(y) mod (y, 3) + (y > 2i), 1, [1, 5, 7]);
  assert ({isequal(A, [100, -7, 7]), isequal(A, A + 1), sprintf("%d,", A), mat2str(A)}, {true, false, "100,-7,7,", "[100 -7 7]"});
  expect_as_host (@(y) sum (y > 128) + mean (y) + 0.3 * y, 1, uint8 (mod ((1:900)' * [7, 11], 256)));
  expect_as_host (@(y) (y > 0) * (y < 9)' - 0.5, 1, uint8 (ones (1, 300)));
  expect_as_host (@(y) y * int8 (3), 1, [1.5, 100]);
  expect_as_host (@(y) y * single (3), 1, [1.5, 100]);
  expect_as_host (@(y) [tand(y); cotd(y)], 1, [90, 270, -90, 180, 30]);
  expect_as_host (@(y) [acos(y); asin(y)], 1, [2, -2, 1i]);
  expect_as_host (@(y) [any(y, 1); all(y, 1)], 1, [NaN, 0, 1]);
  for counts = {{[], 2}, {2, []}, {[]}, {[1, 2; 3, 4]}}
    expect_as_host (@(y) repmat (y, counts{1}{:}), 1, magic (3));
  endfor
  for order = 0:5
    evalc ("assert (gather (diff (gpuArray ([1, 4, 9]) > 2, order)), diff ([1, 4, 9] > 2, order))");
  endfor
  expect_as_host (@gamma, 1, [-1, 0, -Inf, -0.5]);
  expect_as_host (@(y) [mod(y, 7); rem(y, -7); mod(y, Inf)], 1, [1e17 + 16, -8, 2 ^ 53 + 2]);
  expect_error (@() logical (gpuArray ([1, NaN])), "NaN to logical");
  expect_error (@() mean (A, "z"), "no option");
  expect_error (@() sum (A, [1, 2]), "one number");
  expect_error (@() sum (A, "omitnan", "double"), "no option");
  expect_error (@() A + ocl_int16 (1:3), "do not mix");
  expect_error (@() A + [A, A], "op1 is 1x3, op2 is 1x6");

  assert (gather (ocl_eye ([2, 3], "uint8") + ocl_ones (2, 3, "uint8")), uint8 (eye (2, 3) + 1));
  assert (size (ocl_zeros (2, 0, 3)), [2, 0, 3]);
  assert (gather (ocl_cat (2, ocl_linspace (1, 2, 5), ocl_logspace (0, 2, 3), ocl_linspace (1, 2, 1))), [1:0.25:2, 1, 10, 100, 2], 1e-13);
  assert ({double(A), gather(ocl_uint8 (A)), gather(ocl_int8 (gpuArray (2.5)))}, {[100, -7, 7], uint8([100, 0, 7]), int8(3)});
  expect_error (@() ocl_zeros (1e7, 1e7), "use a smaller one");
  expect_error (@() ocl_int8 (1i), "complex");
  assert (regexp (evalc ("A"), '^A =\n\n  1x3 ocl int8 matrix on \S+\n\n +100 +-7 +7\n'), 1);
endfunction
