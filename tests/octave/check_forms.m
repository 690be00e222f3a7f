## Diagonal, permutation and sparse matrices, whose zeros spread no Inf or NaN.
function check_forms ()
  warning ("off", "ocl:on-host", "local");
  warning ("off", "Octave:singular-matrix", "local");
  warning ("off", "Octave:nearly-singular-matrix", "local");
  check_diagonal_matrices ();
  forms = {eye(3)(:, [2, 3, 1]), sparse([1, 0, 2; 0, -3, 0; 0, 0, 4]), sparse([1i, 0, 0; 0, 3, 0; 2, 0, 4]), diag([1, 4, 2])};
  cellfun (@check_results_of_one, forms);
  check_results_of_two ([forms, {magic(3), sparse([0, Inf, 0; 1, 0, 0; 0, 0, NaN])}]);
  check_made_on_the_device ();
endfunction

## A product with NaNs shows which zeros a matrix leaves out.
function y = probed (A)
  y = full (A * merge (full (eye (columns (A))) > 0, NaN, 1));
endfunction

## The zeros of a diagonal matrix are no factors, and it is solved element by element.
function check_diagonal_matrices ()
  x = [Inf, 1, 2; 3, NaN, 4; 5, 6, 7];
  for f = {@(D) D, @(D) -D', @(D) D / 0, @(D) D * D + D, @(D) D ^ 2, @(D) D ^ 0.5, @sqrt, @inv, @pinv, @(D) D \ D, @full, @(D) D + 1, ...
           @(D) nthargout (2, @svd, D), @(D) nthargout (2, @eig, D), @(D) subsasgn (D, substruct ("()", {1, 2}), 1)}
    expect_alike (@(v) f{1} (diag (v)) * x, [1, 4, 2]);
    expect_alike (@(v, y) y * f{1} (diag (v)), [1, 4, 2], x);
  endfor
  assert (gather (eye (2, 3, "gpuArray") * x), eye (2, 3) * x);
  expect_alike (@(D) D * x, eye (3));
  expect_alike (@(v) diag (v) \ [1; 1], [1, 1e-20]);
  expect_alike (@(v) [NaN, 1] / diag (v), [2, 4]);
endfunction

function check_results_of_one (A)
  x = [Inf, 1, 2; 3, NaN, 4; 5, 6, 7];
  for f = {@(A) A * x, @(A) x * A, @(A) A * magic (3), @(A) A \ [1; Inf; 2], @(A) [1, Inf, 2] / A, @(A) A \ magic (3), @(A) A * Inf, ...
           @(A) NaN * A, @(A) A / 0, @(A) 0 \ A, @(A) A .* Inf, @(A) A ./ 0, @(A) A .* x, @(A) 1 ./ -real (A), @(A) kron (real (A), x), ...
           @(A) kron (x, real (A)), @(A) A(1, 2) * x, @(A) A(1, 2) * Inf}
    expect_alike (@(A) full (f{1} (A)), A);
  endfor
  for f = {@(A) A', @(A) A.', @(A) -A, @(A) +A, @inv, @(A) A ^ 2, @(A) A ^ -1, @(A) A ^ 0, @(A) 2 * A, @(A) A / 2, @(A) A .^ 2, @abs, @conj, ...
           @sin, @full, @(A) A + 0, @(A) A != 0, @(A) A(:, :), @(A) A(1:2, 1:2), @(A) A(:, [2, 1, 3]), @(A) A(2:3, :), @(A) [A; A], ...
           @(A) [A; ones(1, 3)], @(A) reshape (A, 1, 9), @(A) repmat (A, 2, 1), @tril, @cumsum, @(A) diag (diag (A)), @(A) kron (A, A), ...
           @(A) max (real (A), 0), @(A) subsasgn (A, substruct ("()", {1, 2}), 5), @(A) cast (A, "double"), @(A) circshift (A, 1)}
    expect_alike (@(A) probed (f{1} (A)), A);
  endfor
endfunction

function check_results_of_two (all)
  for a = all
    for b = all
      for f = {@mtimes, @plus, @times}
        expect_alike (@(A, B) full (f{1} (A, B)), a{1}, b{1});
        expect_alike (@(A, B) probed (f{1} (A, B)), a{1}, b{1});
      endfor
      expect_alike (@(A) full (A * b{1}), a{1});
      expect_alike (@(B) full (a{1} * B), b{1});
    endfor
  endfor
  for a = all([1, 2, 4, 5])
    for b = all([1, 2, 4, 5])
      expect_alike (@(A, B) probed (A \ B), a{1}, b{1});
      expect_alike (@(A, B) probed (A / B), a{1}, b{1});
    endfor
  endfor
endfunction

function check_made_on_the_device ()
  x = [Inf, 1, 2; 3, NaN, 4; 5, 6, 7];
  for f = {@(P) P * x, @(P) x * P', @(P) P \ x, @(P) x / P, @(P) pinv (P) * x, @(P) P * single (x)}
    expect_alike (@(A) f{1} (nthargout (3, @lu, A)), [1, 2, 3; 7, 8, 10; 4, 1, 6]);
  endfor
  expect_alike (@(A) nthargout (2, @svd, A) * x, [3, 0, 4]);
  expect_alike (@(A) nthargout (2, @svd, A)(1:2, 1:2) * x(1:2, :), magic (3));
  expect_alike (@(I) I([3, 1, 2], :) * x, eye (3));
  assert (gather (ocl_eye (3) * x), x);
  assert (gather (ocl_single (gpuArray (eye (3))) * x), single (x));

  ## A kernel that writes in place changes the form of no other matrix.
  [written, other] = deal (gpuArray (eye (3)), gpuArray (eye (3)));
  poke = ocl_program ("kernel void k (global double* unused, global double* y, ulong at) { y[at + 1] = 1; }", "-cl-std=CLC++");
  poke ("k", 1, {1}, written, "slice_ofs");
  assert ({gather(written * [1; 2; 3]), gather(other * x)}, {[1; 3; 3], x});
endfunction
