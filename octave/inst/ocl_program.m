## P = ocl_program (SOURCE, OPTIONS)
##
## Build OpenCL C. With "-cl-std=CLC++" among the OPTIONS it is C++ for OpenCL, whose kernels may be
## templates. With "-x cuda" it is CUDA C++. A failed build prints its log and raises an error.
##
##   P.valid, P.num_kernels, P.kernel_names
##   P.clFinish                 Wait for the device. Also P.clFlush and P.clEnqueueBarrier.
##   P (NAME)                   The kernel's index, from 0.
##   [OUT1, ...] = P (KERNEL, WORK_SIZE, CELLOUT, IN1, ..., OPTION)
##
## KERNEL is an index, or a name such as "scale" or "scale<float>".
##
## WORK_SIZE has a column for each dimension. Its rows are the number of work-items, and optionally
## their offset and the size of a group.
##
## CELLOUT has the size of each output, and optionally its class in a second row or column, as in
## {[8, 1]; "single"}. Complex classes are "double_complex" and "single_complex". The outputs are the
## kernel's first parameters, and start as zeros.
##
## An input is an OCL matrix, a host matrix or a scalar, and must fit its parameter's type. A double
## scalar is converted if that is exact. For a local pointer, give the number of elements.
##
## OPTION says how OCL inputs are passed:
##
##   "make_unique"   The default. One pointer; what the kernel writes there does not reach the caller.
##   "slice_ofs"     A pointer, and a ulong offset in elements. Writes reach every variable that shares
##                   the memory: copies of the matrix, and its contiguous parts.
##
## See also: ocl_program_file, oclArray, ocl_context.

function P = ocl_program (varargin)
  P = __ocl__ ("ocl_program", varargin{:});
endfunction
