## cast for OCL matrices. The result stays on the device, unless it is to be "like" a host matrix.

function y = cast (x, name, model)
  narginchk (2, 3);
  if (nargin == 3 && strcmp (name, "like") && isgpuarray (model))
    y = cast (gpuArray (x), underlyingType (model));
    if (iscomplex (model))
      y = complex (y);
    endif
  elseif (nargin == 3)
    y = cast (gather (x), gather (name), gather (model));
  elseif (strcmp (name, "logical"))
    y = logical (x);
  elseif (ischar (name) && regexp (name, '^(ocl_)?(double|single|u?int(8|16|32|64))$'))
    y = feval (["ocl_", strrep(name, "ocl_", "")], x);
  else
    y = cast (gather (x), gather (name));
  endif
endfunction
