function check_context ()
  assert ([ocl_lib("loaded"), ocl_context("active"), ocl_context("active_id")], [0, 0, 0]);
  resources = ocl_context ("get_resources");
  best = resources.summary{1};
  device = resources.devices{best.platform_index + 1}{best.device_index + 1};
  assert ({device.name, device.caps.double.supported}, {best.name, best.fp64});
  assert (device.mem.global.size >= device.mem.global.max_alloc && ischar (resources.platforms{1}.version));

  assert (ocl_context ("device_selection", "dev99"), "auto");
  expect_error (@() gpuArray (1), "dev99");
  expect_error (@() ocl_context ("device_selection", "GPUs"), "no selection");
  ocl_context ("device_selection", best.type);
  assert (ocl_context ("device_selection", "selected"), [best.platform_index; best.device_index]);
  A = gpuArray (1:3);
  p = ocl_program ("kernel void f (global int* y) {}");
  assert (nthargout (1:2, @ocl_context, "active_id"), {1, best.fp64});
  expect_error (@() ocl_context ("device_selection", "auto"), "destroy");
  expect_error (@() ocl_lib ("lib_path_filename", "/"), "unload");
  ocl_context ("destroy");
  ocl_context ("assure");
  assert ([ocl_context("active_id"), p.valid], [2, 0]);
  expect_error (@() A + 1, "destroyed");
  expect_error (@() p ("f", 1, {1}), "destroyed");

  ocl_lib ("unload");
  assert (nthargout (1:2, @ocl_lib, "lib_path_filename", "/nowhere/"), {"", "libOpenCL.so.1"});
  expect_error (@() ocl_lib ("assure"), "/nowhere/libOpenCL.so.1");
  ocl_lib ("lib_path_filename", "default");
  expect_error (@() ocl_lib ("loaded", 1), "Invalid call");
  expect_error (@() ocl_context ("other"), "no command");
  assert ({ocl_constant("CL_INVALID_VALUE"), ocl_constant(-1)}, {-30, "CL_DEVICE_NOT_FOUND"});
  expect_error (@() ocl_constant ("CL_NOTHING"), "no such");
  assert ([ocl_tests(), ocl_lib("loaded")], [1, 0]);
endfunction
