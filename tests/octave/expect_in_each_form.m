## As expect_as_host. It also tries complex singles that lie strided in memory, and an empty first argument. Where the
## host has no answer to those, the device must raise the same error. FORMS may be "real", to try real singles instead.
function expect_in_each_form (f, results, forms, varargin)
  expect_as_host (f, results, varargin{:});

  others = cellfun (@single, varargin, "UniformOutput", false);
  if (! strcmp (forms, "real"))
    others{1} += 0.5i * reshape (mod (1:numel (others{1}), 3), size (others{1}));
  endif
  compare_or_fail_alike (f, results, others, cellfun (@strided, others, "UniformOutput", false));

  for empty = {[], zeros(0, 3)}
    others = [empty, varargin(2:end)];
    compare_or_fail_alike (f, results, others, cellfun (@gpuArray, others, "UniformOutput", false));
  endfor
endfunction

function X = strided (x)
  X = gpuArray (repelem (x(end:-1:1, :, :), 2, 1, 1))(end:-2:1, :, :);
endfunction

function compare_or_fail_alike (f, results, on_host, on_device)
  try
    [~] = nthargout (1:results, f, on_host{:});
  catch failure
    expect_error (@() nthargout (1:results, f, on_device{:}), failure.message);
    return;
  end_try_catch
  compare_with_host (f, results, on_host, on_device);
endfunction
