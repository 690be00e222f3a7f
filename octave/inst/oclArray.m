## A = oclArray (X)
##
## Copy the numeric or logical matrix X to the device, as an OCL matrix of the same class.
## zeros (..., "gpuArray") and zeros (..., "like", A) make one there, and so do ones, eye, Inf,
## NaN, true, false, rand, randn and randi.
##
## OCL matrices are values, as host matrices are. They broadcast, mix with host matrices, and take
## every form of index, concatenation, save and load. A chain of element-wise operations runs as
## one kernel when its result is needed. gather (A) gives the host matrix, and so do double (A) and
## its kin; cast (A, CLASS) stays on the device.
##
## Besides the operators, and element-wise functions such as sqrt, these run on the device:
##
##   \ / ^ inv det lu chol qr svd eig pinv rank cond rcond norm vecnorm pcg pagefun
##   fft fft2 fftn ifft ifft2 ifftn fftshift ifftshift
##   conv conv2 convn filter filter2 diff gradient del2 trapz cumtrapz interp1 lookup polyval
##   sum sumsq prod any all min max bounds dot nnz cumsum cumprod cummin cummax
##   mean meansq median mode quantile prctile std var cov corr corrcoef center zscore range mad
##   skewness kurtosis rescale accumarray histc hist
##   sort sortrows find nonzeros unique ismember union intersect setdiff setxor
##   diag tril triu trace kron cross isdiag istril istriu issymmetric ishermitian
##   cat reshape permute squeeze resize repmat meshgrid ndgrid flip rot90 circshift
##   prepad postpad padarray sub2ind ind2sub
##   bitand bitor bitxor bitshift bitcmp bitget bitset xor merge bsxfun logical complex
##   arrayfun (F, A, ...)                    F, compiled to one kernel
##   findfirst (A, DIM), findlast (A, DIM)   the place of a nonzero, or 0
##   as_index (A)                            A as ocl_int64
##
## Any other function of Octave's, and a rare form of these, gathers its arguments and runs on the
## host. It warns once, with the identifier "ocl:on-host", unless it only prints, plots or compares.
##
## Integers round and saturate as on the host. A comparison gives a mask, which counts, indexes and
## gathers as a logical matrix does. These differ from the host's:
##
##   - A mask has the class of its operands, and a kernel sees its 0 and 1 in that type.
##   - A complex result is stored as complex even if it has no imaginary parts, and a kernel sees it so.
##   - An assignment through one OCL index does not grow the matrix; past its end it is an error.
##
## See also: gather, gpuArray, gpuDevice, gputimeit, ocl_program, ocl_context.

function A = oclArray (varargin)
  A = __ocl__ ("oclArray", varargin{:});
endfunction
