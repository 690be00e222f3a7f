## full for OCL matrices, which are stored in full already. A diagonal one no longer counts as such.

function A = full (A)
  A = reshape (A, size (A));
endfunction
