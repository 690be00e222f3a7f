## P = ocl_program_file (FILE, OPTIONS)
##
## Build the source in FILE, as ocl_program does. A .clcpp file is C++ for OpenCL, a .cu file
## CUDA C++, and a .cpp file plain C++.
##
## See also: ocl_program.

function P = ocl_program_file (varargin)
  P = __ocl__ ("ocl_program_file", varargin{:});
endfunction
