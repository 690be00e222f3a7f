## What a program for gpuArray uses besides numerics, and what becomes of a function that has no device version.
function check_gpu_array ()
  A = ocl_single (magic (3));
  made = {zeros(2, "like", A), ones(1, 2, "int8", "gpuArray"), eye(2, 3, class (A)), NaN("gpuArray"), true(1, 2, "gpuArray"), ...
          zeros(1, 2, "like", A > 1), gpuArray.Inf(2, 1, "single"), gpuArray.colon(1, 2), cast(3.5, "like", A), cast(A(1), "uint8")};
  wanted = {zeros(2, "single"), int8([1, 1]), single([1, 0, 0; 0, 1, 0]), NaN, true(1, 2), false(1, 2), Inf(2, 1, "single"), [1, 2], ...
            single(3.5), uint8(8)};
  assert (all (cellfun (@isgpuarray, made)));
  [made{:}] = gather (made{:});
  cellfun (@assert, made, wanted);
  assert ({zeros(A(2), 1), ones(1, "like", 2), eps(class (A)), randi(1, 1, 2)}, {[0; 0; 0], 1, eps("single"), [1, 1]});
  expect_error (@() Inf (2, "int8", "gpuArray"), "class");
  expect_error (@() randi (0, "gpuArray"), "IMAX");
  expect_error (@() nthargout (2, @gather, A), "one for each");

  rand ("state", 1);
  U = rand (100, "like", A);
  rand ("state", 1);
  assert (isequal (U, rand (100, "single", "gpuArray")) && ! isequal (U, rand (100, "like", A)));
  [u, normal, whole] = gather (U, randn (1e4, 1, "gpuArray"), randi ([-1, 2], 50, 2, "int8", "gpuArray"));
  assert ({class(u), all(u(:) > 0 & u(:) < 1), unique(whole)'}, {"single", true, int8(-1:2)});
  assert ([mean(u(:)), mean(normal), std(normal)], single ([0.5, 0, 1]), 0.07);

  assert ([isa(A, "gpuArray"), isa(A, "single"), isa(A, "double"), isa(A > 1, "logical"), isnumeric(A > 1), isaUnderlying(A, "float")], ...
          logical ([1, 1, 0, 1, 0, 1]));
  assert ({classUnderlying(A), underlyingType(A > 1), underlyingType(1)}, {"single", "logical", "double"});

  ## A scalar on the device serves wherever a number does.
  three = A(2);
  [h, mask] = deal (zeros (1, 2), false (1, 2));
  [h(2), mask(1), fresh(2)] = deal (three, three > 1, three);
  assert ({h, mask, gather(fresh), 1:three, gather([three, 1; 2, 4])}, {single([0, 3]), [true, false], single([0, 3]), single(1:3), single([3, 1; 2, 4])});
  assert (islogical (mask));
  switch (three)
    case 3
    otherwise, error ("a switch missed its case");
  endswitch
  for column = A
    assert (isgpuarray (column) && iscolumn (column));
  endfor
  assert (column, single ([6; 7; 2]));

  said = evalc ("first = expm (A); second = expm (A); nchoosek (three, 2); dec2bin (A);");
  assert (regexp (said, "warning: (\\w+): this call runs on the host; gather", "tokens"), {{"expm"}});
  assert (first, expm (single (magic (3))));
  evalc ("third = interp1 (A, 1.5, 'spline');");
  assert (isgpuarray (third) && isequal (third, interp1 (single (magic (3)), 1.5, "spline")));
  warning ("error", "ocl:on-host", "local");
  expect_error (@() sqrtm (A), "gather");
  expect_error (@() sqrtm (A), "gather");

  device = gpuDevice ();
  assert (ischar (device.Name) && device.AvailableMemory < device.TotalMemory && gpuDeviceCount () == 1);
  assert (gputimeit (@() A + 1) > 0);
  expect_error (@() gpuDevice (2), "FERRY_DEVICE");
  wait (device);
  assert (existsOnGPU (A));
  reset (device);
  assert (! existsOnGPU (A));
endfunction
