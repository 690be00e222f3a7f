## SECONDS = gputimeit (F)
## SECONDS = gputimeit (F, RESULTS)
##
## Time the call F (), with the device's work on its results. F is asked for RESULTS results, or else for one if it
## gives any. The time is the median of several calls, after one that builds the kernels.
##
## See also: gpuDevice.

function seconds = gputimeit (f, results = 0)
  if (nargin < 1 || ! is_function_handle (f))
    error ("gputimeit: F must be a function handle, such as @() A * B");
  elseif (! (isscalar (results) && isreal (results) && results >= 0 && results == fix (results)))
    error ("gputimeit: RESULTS must be a whole number from 0 up");
  endif
  timed_call (f, results);
  times = [];
  while (numel (times) < 3 || (sum (times) < 0.2 && numel (times) < 100))
    times(end + 1) = timed_call (f, results);
  endwhile
  seconds = median (times);
endfunction

function seconds = timed_call (f, results)
  start = tic ();
  ## A matrix is computed only while something holds it.
  [held{1:results}] = f ();
  __ocl__ ("wait");
  seconds = toc (start);
endfunction
