# Which function runs for an OCL matrix. Octave looks in the folder of the ten classes' parent before it takes its own
# function. Each function of Octave's that has no file in inst/@ocl_matrix, and is in no list here, gets a method that
# warns and runs on the host. So code that knows only the host's classes never meets an OCL matrix unchecked.

# These run on the device, in src/.
set(device_methods
  all any arrayfun as_index atan2 bitand bitor bitshift bitxor cat chol complex conv2 convn corrcoef cosd cov cross
  cummax cummin cumprod cumsum det diag diff dot eig fft fft2 fftn filter find findfirst findlast full horzcat hypot
  ifelse ifft ifft2 ifftn intersect inv inverse iscomplex ismember isreal kron logical lookup lu max mean meansq median merge
  meshgrid min mod mode ndgrid norm pinv polyval prod qr quantile rcond rem repmat setdiff setxor sind sort sortrows std
  sum sumsq svd tril triu union unique var vertcat)

# Octave's own code is right for these, since it only passes values on, or uses what OCL matrices have.
set(unchanged
  # Sizes, classes and constructors.
  class columns double end eye false inf Inf int16 int32 int64 int8 is_function_handle isa isbool iscell iscellstr ischar
  iscolumn isempty isfield isfloat isinteger isjava islogical ismatrix isnull isnumeric isobject isrow
  isscalar issparse issquare isstring isstruct isvector length NaN nan ndims nnz numel ones rand randn rows single size
  size_equal sizeof strcmp strcmpi strncmp strncmpi true typeinfo uint16 uint32 uint64 uint8 zeros
  # Operators.
  and ctranspose eq ge gt ldivide le lt minus mldivide mpower mrdivide mtimes ne not or plus power rdivide
  subsasgn subsref times transpose uminus uplus xor
  # Element-wise functions.
  abs acos acosh angle arg asin asinh atan atanh cbrt ceil conj cos cosh erf erfc exp expm1 fix floor gamma gammaln imag
  isfinite isinf isnan lgamma log log10 log1p real round roundb sign signbit sin sinh sqrt tan tanh
  acosd acot acotd acoth acsc acscd acsch asec asecd asech asind atan2d atand cospi cot cotd coth csc cscd csch sec secd
  sech sinpi tand deg2rad rad2deg cart2pol cart2sph pol2cart sph2cart sinc bitget nthroot
  # Shapes.
  circshift common_size fftshift flip flipdim fliplr flipud ifftshift ipermute permute postpad prepad reshape resize rot90
  rotdim shift shiftdim squeeze vec
  # Numerics.
  bounds center cond conv corr cumtrapz del2 filter2 gradient isdiag ishermitian issymmetric istril istriu kurtosis
  mad nonzeros pcg prctile range rescale skewness trace trapz vecnorm zscore
  # Functions that take any value.
  assignin builtin cell2struct cellfun deal disp display fdisp feval getfield inputname nthargout setappdata setfield
  struct structfun)

# These show, write or test their arguments, so they gather them without a warning. So do those of the folders.
set(gathering_methods
  base64_encode char colon error fprintf fputs fwrite hash int2str isequal isequaln isindex jsonencode num2hex num2str printf
  puts rats set sprintf validateattributes warning)
set(gathering_folders audio gui image io plot strings testfun time)

execute_process(COMMAND ${OCTAVE_CONFIG} --print FCNFILEDIR
  OUTPUT_VARIABLE octave_library OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_program(OCTAVE_CLI octave-cli REQUIRED)
execute_process(
  COMMAND ${OCTAVE_CLI} --norc --no-history --eval "printf ('%s;', __builtins__ (){:}, __list_functions__ (){:})"
  OUTPUT_VARIABLE host_methods COMMAND_ERROR_IS_FATAL ANY)
list(FILTER host_methods INCLUDE REGEX "^[A-Za-z][A-Za-z0-9_]*$")

foreach(folder ${gathering_folders})
  file(GLOB_RECURSE files ${octave_library}/${folder}/*.m)
  list(FILTER files EXCLUDE REGEX "/(private|@[a-z]+)/|/__[^/]*$")
  list(TRANSFORM files REPLACE "^.*/(.*)\\.m$" "\\1")
  list(APPEND gathering_methods ${files})
endforeach()

file(GLOB written_methods CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/inst/@ocl_matrix inst/@ocl_matrix/*.m)
list(TRANSFORM written_methods REPLACE "\\.m$" "")
list(REMOVE_ITEM gathering_methods ${device_methods} ${written_methods} ${unchanged})
list(REMOVE_ITEM host_methods ${device_methods} ${written_methods} ${unchanged} ${gathering_methods})

file(GLOB stale ${package}/inst/@*)
file(REMOVE_RECURSE ${stale} ${package}/inst/private)  # a method that left the lists must not stay in the package
foreach(kind device gathering host)
  file(READ templates/${kind}_method.m.in template)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS templates/${kind}_method.m.in)
  foreach(method ${${kind}_methods})
    string(CONFIGURE "${template}" text @ONLY)
    file(WRITE ${package}/inst/@ocl_matrix/${method}.m "${text}")
  endforeach()
endforeach()
