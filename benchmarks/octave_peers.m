## OCL matrices beside Octave's own, and beside Ferry's Python. Usage: octave-cli octave_peers.m PYTHON

1;

function time = median_time (work)
  times = zeros (1, 11);
  for k = 1:numel (times)
    start = tic ();
    work ();
    times(k) = 1000 * toc (start);
  endfor
  time = median (times(2:end));
endfunction

function report (name, ours, theirs)
  printf ("%-9s %-36s %9.3f ms, peer %9.3f ms, ratio %.3f\n", getenv ("FERRY_DEVICE"), name, ours, theirs, ours / theirs);
endfunction

function small_steps (x)
  for k = 1:1000
    x = x + 1;
    x(1);
  endfor
  gather (x);
endfunction

function count = escape_time (c, most)
  z = c;
  count = 0;
  while (count < most && real (z)^2 + imag (z)^2 <= 4)
    z = z * z + c;
    count++;
  endwhile
endfunction

function compare_mandelbrot (n, most)
  in_cpp = ocl_program (strjoin ({
    "kernel void escape_time (global double* counts, global const double* xs, global const double* ys, long n, double most) {"
    "  const long k = get_global_id (0);"
    "  const double a = xs[k / n], b = ys[k % n];"
    "  double x = a, y = b, count = 0;"
    "  for (; count < most && x * x + y * y <= 4; ++count) {"
    "    const double next = x * x - y * y + a;"
    "    y = x * y + y * x + b;"
    "    x = next;"
    "  }"
    "  counts[k] = count;"
    "}"}, "\n"), "-cl-std=CLC++");
  [X, Y] = deal (gpuArray (linspace (-2, 1, n)), gpuArray (linspace (-1.5, 1.5, n)'));
  ours = @() arrayfun (@(x, y) escape_time (complex (x, y), most), X, Y);
  theirs = @() in_cpp ("escape_time", n * n, {[n, n]}, X, Y, n, most);
  ## The C++ may fuse products and sums, which moves a few points at the set's edge.
  assert (mean (gather (ours ())(:) != gather (theirs ())(:)) < 0.01);
  report ("arrayfun of Mandelbrot (C++ kernel)", median_time (@() gather (ours ()(1))), median_time (@() gather (theirs ()(1))));
endfunction

pkg load ocl;
[a, b, c] = deal (rand (2^24, 1), rand (2^24, 1), rand (2^24, 1));
[A, B, C] = deal (gpuArray (a), gpuArray (b), gpuArray (c));
chain = @(a, b, c) sqrt (a.^2 + b.^2) .* c + 1;
assert (gather (chain (A, B, C)), chain (a, b, c));
## To fetch one element computes them all.
report ("sqrt (a.^2 + b.^2) .* c + 1 (Octave)", median_time (@() gather (chain (A, B, C)(1))), median_time (@() chain (a, b, c)));

in_python = strjoin ({
  "import ferry, numpy, statistics, timeit"
  "def steps(x=ferry.asarray(numpy.ones(256))):"
  "    for _ in range(1000): x = x + 1; ferry.evaluate(x)"
  "    numpy.asarray(x)"
  "print(1000 * statistics.median(timeit.repeat(steps, number=1, repeat=11)[1:]))"}, "\n");
[~, printed] = system (sprintf ("'%s' -c '%s'", argv (){1}, in_python));
report ("1,000 small operations (Python)", median_time (@() small_steps (gpuArray (ones (256, 1)))), str2double (printed));

compare_mandelbrot (2048, 500);
