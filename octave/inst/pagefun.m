## C = pagefun (F, A, ...)
##
## Apply F to each page A(:, :, k, ...) of OCL matrices. The dimensions past the second broadcast.
## @mtimes is one batched product, and any other function is called for each page.

function C = pagefun (f, varargin)
  if (nargin < 2 || ! is_function_handle (f))
    error ("pagefun: give a function handle and at least one matrix, as in pagefun (@mtimes, A, B)");
  endif
  given = cellfun (@gpuArray, varargin, "UniformOutput", false);
  has_matrices = all (cellfun (@(A) isfloat (A) && rows (A) * columns (A) != 1, given));
  if (strcmp (func2str (f), "mtimes") && numel (given) == 2 && has_matrices)
    C = __ocl__ ("page_products", given{:});
    return;
  endif

  numbers = cellfun (@(A) reshape (1:prod (size (A)(3:end)), [1, 1, size(A)(3:end)]), given, "UniformOutput", false);
  grid = 0 * plus (0, numbers{:});
  pages = cell (size (grid));
  numbers = cellfun (@(each) each + grid, numbers, "UniformOutput", false);
  for k = 1:numel (pages)
    pages{k} = f (cellfun (@(A, each) A(:, :, each(k)), given, numbers, "UniformOutput", false){:});
  endfor
  C = cat (3, pages{:});
  C = reshape (C, [rows(C), columns(C), size(grid)(3:end)]);
endfunction
