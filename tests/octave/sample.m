## Small positive numbers with repeats, whose sums and products are exact in every class.
function x = sample (kind, dims, seed = 1)
  rand ("seed", seed);
  x = floor (rand (dims) * 3) + 1;
  if (any (strfind (kind, "_complex")))
    x = complex (x, floor (rand (dims) * 3) - 0.5);
  endif
  x = cast (x, strtok (kind, "_"));
endfunction
