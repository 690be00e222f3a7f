## Compares f on the host with f on OCL matrices, for each of its results. The call must stay on the device.
function expect_as_host (f, results, varargin)
  compare_with_host (f, results, varargin, cellfun (@gpuArray, varargin, "UniformOutput", false));
endfunction
