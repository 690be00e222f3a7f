## rank for OCL matrices. It runs on their device, and gives a host number, as nnz does, so that 1:rank (A) is a range.

function count = rank (varargin)
  count = gather (builtin ("rank", varargin{:}));
endfunction
