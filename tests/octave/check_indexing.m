function check_indexing ()
  for dims = {[4, 3], [1, 12], [12, 1], [2, 3, 2]}
    x = reshape (1:12, dims{1});
    for index = {{":"}, {3}, {2:3:11}, {[5, 1; 5, 12]}, {[3; 1]}, {[]}, {x > 4}, {":", 1}, {1, ":"}, {[1, 1], ":", 1}, {":", [], 1}}
      expect_as_host (@(y) y(index{1}{:}), 1, x);
      expect_as_host (@(y) subsasgn (y, substruct ("()", index{1}), -1), 1, x);
      expect_as_host (@(y) subsasgn (y, substruct ("()", index{1}), 2 * y(index{1}{:})), 1, x);
    endfor
    expect_as_host (@(y) y(end:-1:1, end), 1, x);
    expect_as_host (@(y) y(y > 7), 1, x);
    expect_as_host (@changed, 5, x);
  endfor

  A = gpuArray ([10, 20, 30]);
  assert (gather (A(ocl_int64 ([3; 0; 9]))), [30; 0; 0]);
  A(as_index (gpuArray ([1, 7]))) = [5, 6];
  assert (gather (A), [5, 20, 30]);
  assert ((1:3)(A > 5), [2, 3]);
  mask = A > 5;
  mask++;
  assert (gather (A(mask)), [5, 20, 20]);
  expect_error (@() A(4), "out of bound");
  expect_error (@() A(0), "subscripts must be");
  expect_error (@() subsasgn (A, substruct ("()", {1:2}), 1:3), "nonconformant");
  assert (gather (A), [5, 20, 30]);
endfunction

function [y, copy, doubled, grown, cut] = changed (y)
  copy = grown = cut = y;
  doubled = 2 * y;
  y(2:end) = y(1:end - 1);
  y(y > 9) = 0;
  y(y < 3) = y(y < 3) + 0.5i;
  y += 1;
  y++;
  grown(end + 1, 2, 1) = 7;
  cut(:, 1, :) = [];
  cut(1:2:end) = [];
endfunction
