## Unlike expect_as_host, it takes infinite parts, and compares what `isreal` says before the result is gathered.
## With CHECK_EVERY=N in the environment, only one call in N compares anything.
function expect_alike (f, varargin)
  persistent calls = 0;
  if (mod (calls++, max (str2double (getenv ("CHECK_EVERY")), 1)) != 0)
    return;
  endif
  wanted = f (varargin{:});
  got = f (cellfun (@gpuArray, varargin, "UniformOutput", false){:});
  parts = @(z) [real(z), imag(z)];
  try
    assert ({isreal(got), iscomplex(got), underlyingType(got)}, {isreal(wanted), iscomplex(wanted), class(wanted)});
    tolerance = merge (isa (wanted, "single"), 2e-5, 1e-12) * (1 + min (abs (double (wanted)), realmax));
    assert (parts (double (got)), parts (double (wanted)), [tolerance, tolerance]);
  catch failure
    error ("%s: %s", func2str (f), failure.message);
  end_try_catch
endfunction
