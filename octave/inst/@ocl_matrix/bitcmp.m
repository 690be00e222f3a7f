## bitcmp for OCL matrices. It runs on their device.

function y = bitcmp (x, varargin)
  every_bit = bitcmp (cast (0, underlyingType (x)), cellfun (@gather, varargin, "UniformOutput", false){:});
  y = bitxor (bitand (gpuArray (x), every_bit), every_bit);
endfunction
