## NUMBER = ocl_constant (NAME)
## NAME = ocl_constant (ERROR_CODE)
##
## Look up one of OpenCL's constants, such as "CL_INVALID_VALUE", or the name of an error code.

function found = ocl_constant (varargin)
  found = __ocl__ ("ocl_constant", varargin{:});
endfunction
