## Where a factor's signs are free, its magnitudes and the product of the factors are compared.
function check_linear_algebra ()
  square = [4, 1, 2; -6, 5, 1; 2, 0, 7];
  tall = [square; 1, 3, -2];
  right = [1, 2; 3, 4; 5, 7];
  check = @(f, results, varargin) expect_in_each_form (f, results, "complex", varargin{:});

  check (@mldivide, 1, square, right);
  check (@mldivide, 1, tall', right);
  check (@mrdivide, 1, right', square);
  check (@mrdivide, 1, right', tall);
  check (@inv, 1, square);
  check (@det, 1, square);
  check (@pinv, 1, tall);
  check (@(A) deal (A ^ 0, A ^ -2, A ^ 3), 3, square);
  for results = 1:3
    check (@lu, results, tall);
  endfor
  check (@(A) lu (A, "vector"), 3, tall');
  check (@(A) deal (chol (A' * A), chol (A' * A, "lower")), 2, tall);
  check (@svd, 1, tall);
  check (@(A) sort (abs (eig (A))), 1, square);
  check (@(A) eig (A + A'), 1, square);
  check (@eig_residue, 1, square);
  check (@qr_parts, 3, tall);
  check (@(A) qr_parts (A, 0), 3, tall);
  check (@svd_parts, 3, tall);
  check (@(A) svd_parts (A, "econ"), 3, tall');
  check (@(A) deal (norm (A, "rows"), norm (A, 1, "columns"), norm (A(:), 3), norm (A(:), -Inf)), 4, tall);
  expect_as_host (@(A) svd_parts (A, 0), 3, tall');
  expect_as_host (@(A) deal (pinv (A, 6), cond (A), rcond (diag (diag (A)))), 3, square);
  expect_as_host (@(A) chol (A), 1, [4, 1; 99, 3]);
  assert ({rank(gpuArray (magic (4))), rank(ocl_single (magic (4))), rank(gpuArray (tall), 6)}, {3, 3, rank(tall, 6)});
  assert (isreal (eig (gpuArray ([1, 2; 3, 4]))) && iscomplex (eig (gpuArray ([0, 1; -1, 0]))));

  assert (gather (gpuArray ([1, 1; 0, 2]) \ [Inf; 2]), [Inf; 1]);
  assert (gather (gpuArray (tall(:, [1, 2, 1])) \ (1:4)'), tall(:, [1, 2, 1]) \ (1:4)', 1e-12);

  [R, order] = chol (gpuArray ([4, 2, 0; 2, -1, 0; 0, 0, 1]));
  assert ({gather(R), order}, {2, 2});
  expect_error (@() chol (gpuArray (-square)), "positive definite");
  expect_error (@() gpuArray (square) \ [1; 2], "nonconformant");
  expect_error (@() inv (gpuArray (tall)), "square");
  expect_error (@() svd (gpuArray ([1, NaN; 2, 3])), "NaN");

  expect_warning_as_host (@inv, [1, 2; 2, 4]);
  expect_warning_as_host (@(A) A \ [1; 2], [1, 2; 2, 4]);
  expect_warning_as_host (@(A) [1, 2, 3, 4] / A, magic (4));
  expect_warning_as_host (@(A) A \ ones (12, 1), single (hilb (12)));
  expect_warning_as_host (@(A) A \ [1; 1], [1, 0; 1, 1e-14]);

  [x, flag] = pcg (gpuArray (tall' * tall), gpuArray (right(:, 1)), 1e-12);
  assert (isgpuarray (x) && flag == 0);
  assert (x, (tall' * tall) \ right(:, 1), 1e-10);
endfunction

function expect_warning_as_host (f, A)
  said = evalc ("wanted = f (A);");
  assert (strtok (evalc ("got = f (gpuArray (A));"), "\n"), strtok (said, "\n"));
  assert (isgpuarray (got));
  assert (got, wanted, -1e-9);
endfunction

function residue = eig_residue (A)
  [V, D] = eig (A);
  residue = (A * V - V * D) / 100 + sumsq (V);
  residue = abs (residue);
endfunction

function [magnitudes, product, identity] = qr_parts (varargin)
  [Q, R] = qr (varargin{:});
  [magnitudes, product, identity] = deal (abs (R), Q * R, Q' * Q);
endfunction

function [S, product, identity] = svd_parts (varargin)
  [U, S, V] = svd (varargin{:});
  [product, identity] = deal (U * S * V', V' * V);
endfunction
