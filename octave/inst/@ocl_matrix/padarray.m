## B = padarray (A, WIDTHS)
## B = padarray (A, WIDTHS, PADDING)
## B = padarray (..., DIRECTION)
##
## Pad the OCL matrix A by WIDTHS(k) elements along dimension k, as the image package pads a host matrix.
## PADDING is a number, 0 unless it is given, or "replicate", "symmetric", "reflect" or "circular".
## DIRECTION is "both" unless it is "pre" or "post".

function B = padarray (A, widths, varargin)
  narginchk (2, 4);
  widths = double (widths);
  if (! isvector (widths) || ! isreal (widths) || ! all (widths >= 0 & widths == fix (widths) & isfinite (widths)))
    error ("padarray: WIDTHS must be a vector of whole numbers from 0 up");
  endif
  [padding, direction] = deal (0, "both");
  for option = varargin
    if (any (strcmpi (option{1}, {"pre", "post", "both"})))
      direction = lower (option{1});
    elseif (ischar (option{1}))
      padding = merge (strcmpi (option{1}, "zeros"), 0, lower (option{1}));
    elseif (isscalar (option{1}))
      padding = option{1};
    else
      error ("padarray: PADDING must be one number or the name of a rule");
    endif
  endfor
  B = __ocl__ ("pad", A, widths * ! strcmp (direction, "post"), widths * ! strcmp (direction, "pre"), padding);
endfunction
