function expect_error (f, text)
  try
    f ();
  catch failure
    assert (any (strfind (failure.message, text)), "'%s' lacks '%s'", failure.message, text);
    return;
  end_try_catch
  error ("%s raised nothing", func2str (f));
endfunction
