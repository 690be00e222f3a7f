## full for OCL matrices, which are full already.

function A = full (A)
endfunction
