## bsxfun for OCL matrices. Octave's operators and functions that broadcast run on the device.

function C = bsxfun (f, A, B)
  narginchk (3, 3);
  persistent broadcasting = strsplit ("plus minus times rdivide ldivide power max min rem mod atan2 hypot eq ne lt le gt ge and or");
  if (is_function_handle (f) && any (strcmp (func2str (f), broadcasting)))
    C = f (A, B);
  elseif (is_function_handle (f) && strcmp (func2str (f), "xor"))
    C = logical (A) != logical (B);  # xor itself would call bsxfun
  else
    C = __ocl__ ("through_host", "bsxfun", f, A, B);
  endif
endfunction
