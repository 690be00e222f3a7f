## Where OCL matrices differ from the host's, and how the two mix.
function check_rules ()
  A = ocl_int8 ([100, -7, 7]);
  assert ({class(A), typeinfo(A), isnumeric(A), isreal(A), isinteger(A)}, {"ocl_int8", "ocl int8 matrix", false, false, true});
  assert (typeinfo (ocl_single (1i)), "ocl float complex matrix");
  assert (gather (A + A), int8 ([-56, -14, 14]));
  assert (gather (A / 2.4), int8 ([50, -3, 3]));
  assert (gather (A ./ (A - A)), int8 ([0, 0, 0]));
  assert (gather (A * A'), int8 (mod (10098 + 128, 256) - 128));
  assert (gather (mean (A(2:3) + 4)), int8 (4));
  assert ({class(A < 0), islogical(A < 0), gather(A < 0)}, {"ocl_int8", true, int8([0, 1, 0])});
  assert (gather (sqrt (gpuArray (-1))), NaN);
  [least, place] = min (oclArray ([NaN, 6, 2.5, NaN, 2.5; NaN(1, 5)]), [], 2);
  assert ({gather(least), gather(place)}, {[2.5; NaN], int64([3; 1])});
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
  expect_error (@() A + ocl_int16 (1:3), "do not mix");
  expect_error (@() A + [A, A], "op1 is 1x3, op2 is 1x6");
  expect_error (@() marks \ marks, "gather");

  assert (gather (ocl_eye ([2, 3], "uint8") + ocl_ones (2, 3, "uint8")), uint8 (eye (2, 3) + 1));
  assert (size (ocl_zeros (2, 0, 3)), [2, 0, 3]);
  assert (gather (ocl_cat (2, ocl_linspace (1, 2, 5), ocl_logspace (0, 2, 3), ocl_linspace (1, 2, 1))), [1:0.25:2, 1, 10, 100, 2], 1e-13);
  assert ({double(A), gather(ocl_uint8 (A)), gather(ocl_int8 (gpuArray (2.5)))}, {[100, -7, 7], uint8([100, 0, 7]), int8(3)});
  expect_error (@() ocl_zeros (1e7, 1e7), "use a smaller one");
  expect_error (@() ocl_int8 (1i), "complex");
  assert (regexp (evalc ("A"), '^A =\n\n  1x3 ocl int8 matrix on \S+\n\n +100 +-7 +7\n'), 1);

  for format = {"-text", "-binary"}
    kept = {A, A < 0, ocl_single([1i, 2]), gpuArray(pi), ocl_zeros(0, 3), ocl_ones(2, 1, 2)};
    file = tempname ();
    save (format{1}, file, "kept");
    describe = @(all) cellfun (@(y) {typeinfo(y), islogical(y), gather(y)}, all, "UniformOutput", false);
    assert (describe (load (file).kept), describe (kept));
    delete (file);
  endfor
  load (fullfile (fileparts (mfilename ("fullpath")), "..", "data", "ocl_matrix_format_1.txt"));
  assert ({gather(mask), islogical(mask)}, {int16([1, 0]), true});
endfunction
