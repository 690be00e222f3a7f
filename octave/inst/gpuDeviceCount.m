## N = gpuDeviceCount ()
##
## Give 1, for the device that holds the OCL matrices, which may be the host. Give 0 if the one that was asked for
## cannot be opened.
##
## See also: gpuDevice, ocl_context.

function count = gpuDeviceCount (~)
  try
    ocl_context ("assure");
    count = 1;
  catch
    count = 0;
  end_try_catch
endfunction
