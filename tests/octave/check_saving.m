function check_saving ()
  describe = @(all) cellfun (@(y) {typeinfo(y), islogical(y), gather(y)}, all, "UniformOutput", false);
  A = ocl_int8 ([100, -7, 7]);
  kept = {A, A < 0, A(1) > 0, A([]) > 0, gpuArray([true; false]), ocl_single([1i, 2]), gpuArray(pi), ocl_zeros(0, 3), ocl_ones(2, 1, 2)};
  for format = {"-text", "-binary", "-hdf5"}
    file = tempname ();
    save (format{1}, file, "kept");
    back = load (file);
    delete (file);
    assert (describe (back.kept), describe (kept));
    assert (gather (back.kept{2}), [false, true, false]);

    forms = {diag([1, 2]), eye(2)(:, [2, 1]), sparse([0, 3; 0, 0]), sparse([true, false]), [1, 0; 0, 1]};
    copies = cellfun (@gpuArray, forms, "UniformOutput", false);
    save (format{1}, file, "copies");
    back = load (file);
    delete (file);
    spread = @(all) cellfun (@(A) gather (A * [Inf; 1]), all, "UniformOutput", false);
    assert (spread (back.copies), spread (forms));
  endfor

  ## The first release wrote these. Its HDF5 had no flag for a mask.
  stem = fullfile (fileparts (mfilename ("fullpath")), "..", "data", "ocl_matrix_format_1");
  assert (describe ({load([stem ".txt"]).mask}), {{"ocl int16 matrix", true, [true, false]}});
  for saved = {".bin", [true, false, true]; ".h5", int16([1, 0, 1])}'
    old = load ([stem saved{1}]);
    assert (all (structfun (@isgpuarray, old)));
    wanted = {saved{2}, uint8([0, 200; 255, 7]), [intmax("int64"), -1], [1i, 2], single(2.5), zeros(0, 3), reshape(1:4, 2, 1, 2)};
    assert (cellfun (@gather, {old.mask, old.bytes, old.wide, old.turned, old.one, old.none, old.cube}, "UniformOutput", false), wanted);
  endfor
endfunction
