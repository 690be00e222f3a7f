## Compares f (on_host{:}) with f (on_device{:}). The results are gathered together, so that they can share a kernel.
function compare_with_host (f, results, on_host, on_device)
  warning ("error", "ocl:on-host", "local");
  [wanted{1:results}] = f (on_host{:});
  k = 1;
  try
    [got{1:results}] = f (on_device{:});
    assert (all (cellfun (@isgpuarray, got)));
    [got{:}] = gather (got{:});
    for k = 1:results
      assert (size (got{k}), size (wanted{k}));
      assert (class (got{k}), class (wanted{k}));
      tolerance = merge (isa (got{k}, "single"), 2e-5, 1e-12) * ! isinteger (got{k});
      assert (double (got{k}), double (full (wanted{k})), tolerance * (1 + abs (double (full (wanted{k})))));
    endfor
  catch failure
    error ("%s of %s %s, result %d: %s", func2str (f), mat2str (size (on_host{1})), typeinfo (on_host{1}), k, failure.message);
  end_try_catch
endfunction
