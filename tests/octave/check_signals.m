## Transforms, filters, interpolation, and the parts of matrices.
function check_signals ()
  x = sample ("double", [4, 5]) + magic (5)(1:4, :) / 8;
  cube = sample ("double", [3, 4, 2]);
  taps = [1, -2; 3, 0.5];
  check = @(f, results, varargin) expect_in_each_form (f, results, "complex", varargin{:});

  check (@(y) deal (fft (y), fft (y, 7, 2), ifft (y, 3)), 3, x);
  check (@(y) deal (fft2 (y), ifft2 (y, 3, 6)), 2, x);
  for y = {cube, single(cube + 1i * flipud (cube))}
    expect_as_host (@(y) deal (fftn (y), ifftn (y, [2, 4, 3])), 2, y{1});
  endfor
  assert (size (fftn (gpuArray (zeros (0, 3)))), [0, 3]);
  expect_as_host (@(y) deal (fftshift (y), ifftshift (y, 2), circshift (y, [1, -2]), postpad (y, 6), prepad (y, 2, 0, 2)), 5, x);
  for inverted = {ifft(fft (gpuArray (x))), ifft2(fft2 (gpuArray (x)) .^ 2), ifftn(fftn (gpuArray (cube)))}
    assert (isreal (inverted{1}));
  endfor
  expect_as_host (@(y) ifft2 (fft2 (y)), 1, x);

  check (@(y, k) deal (conv2 (y, k), conv2 (y, k, "same"), conv2 (k, y, "valid"), filter2 (k, y)), 4, x, taps);
  holed = [1, Inf, 3; 4, 5, NaN; 1, 2, 3];
  expect_as_host (@(y) deal (conv2 (y, [0, 1; 0, 0]), conv2 ([0, 1; 0, 0], y), conv2 ([0, 1], [1, 0], y)), 3, holed);
  for special = {eye(3), diag([2, 0, 3i]), eye(3)(:, [2, 3, 1]), sparse([1, 0, 0; 0, 0, 0; 2, 0, 3]), sparse(3, 3)}
    expect_as_host (@(y) deal (special{1} * y, y * special{1}), 2, holed);
  endfor
  expect_as_host (@(y) deal (eye (4, 3) * y, y * eye (3, 2), y / eye (3), diag ([1, 2, 4]) \ y), 4, holed);
  expect_as_host (@(y) deal (2 * eye (1, 3) * y, y * eye (3, 1), eye (3, 1) * y(1, :)), 3, holed);
  expect_as_host (@(y) deal (full (eye (2) * y), full (y * sparse ([1, 0])), full (eye (2, 3) / (1 / y))), 3, Inf);
  check (@(y, k) convn (y, k, "same"), 1, cube, taps);
  expect_as_host (@(y) deal (conv2 ([1, 2], [3, 4, 5], y, "same"), conv (y(1, :), [1; 2; 3]), conv (y(:, 1), [1, 2], "same")), 3, x);
  check (@(y) filter ([1, 2, 3], [2, 0.5], y), 2, x);
  expect_as_host (@(y) filter ([1, 2], [1, 0.5], y, reshape (1:6, 1, 3, 2), 2), 2, cube);
  expect_as_host (@(y) filter ([1, 2, 3], 1, y, [1, 2]), 2, x(1, :));
  expect_error (@() filter (1, [0, 1], gpuArray (x)), "nonzero");

  check (@(y, p) polyval (p, y), 1, x, [2, 0, -1]);
  expect_as_host (@(y) polyval ([2, 0, -1], y, [], [1, 2]), 1, x);
  places = [0, 1, 1.5, 2.25; 4, NaN, 7, 8];
  check (@(y, at) interp1 ([1, 2, 4, 7], y, at), 1, x, places(:));
  expect_as_host (@(y, at) deal (interp1 ([7, 2, 4, 1], y, at, "linear", "extrap"), interp1 (y, at, "linear", 9)), 2, x(:, 1), places);
  for method = {"nearest", "previous", "next"}
    expect_as_host (@(y, at) interp1 ([1, 2, 4, 7], y, at, method{1}), 1, x, places(:)');
  endfor

  check (@(y) deal (diag (y, 1), tril (y, -1), triu (y)), 3, x);
  check (@(y) diag (y, -2), 1, x(1, :));
  check (@kron, 1, x, taps);
  check (@cross, 1, x(1:3, :), x(2:4, :));
  expect_as_host (@(y) deal (diag (y > 2), triu (y > 2), diag (y, 9), trace (y(:, 1:4))), 4, x);
  assert (gather (padarray (gpuArray ([1, 2, 3]), [0, 2], "symmetric")), [2, 1, 1, 2, 3, 3, 2]);
  assert (gather (padarray (gpuArray ([1, 2]), [1, 1], 7, "pre")), [7, 7, 7; 7, 1, 2]);
  expect_error (@() padarray (gpuArray (x), 1, "mirror"), "no option");

  products = gather (pagefun (@mtimes, gpuArray (cube), x));
  assert (products, cat (3, cube(:, :, 1) * x, cube(:, :, 2) * x));
  assert (gather (pagefun (@transpose, cube)), permute (cube, [2, 1, 3]));
endfunction
