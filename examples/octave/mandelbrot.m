## mandelbrot ()
## mandelbrot (FILE, SIDE = 800)
##
## Plot the Mandelbrot set, computed with OCL matrices; or save it as a picture.

function mandelbrot (file = "", side = 800)
  pkg load ocl;
  steps = 60;
  c = complex (ocl_linspace (-2.1, 0.7, side), ocl_linspace (-1.4, 1.4, side)');
  z = c;
  inside_for = ocl_zeros (side);
  for step = 1:steps
    z = z .^ 2 + c;
    inside_for += abs (z) <= 2;
  endfor

  shades = uint8 (gather (inside_for));
  if (isempty (file))
    imagesc ([-2.1, 0.7], [-1.4, 1.4], shades);
    axis image;
  else
    imwrite (shades, viridis (steps + 1), file);
  endif
endfunction
