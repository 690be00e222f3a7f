## ocl_lib (COMMAND, ...)
##
## Manage the OpenCL library. It is loaded at first use.
##
##   "assure"                            Load it.
##   "unload"                            Destroy the context, and count the library as not loaded.
##   "loaded"                            0 or 1.
##   "lib_path_filename", PATH, NAME     Set either or both, and give the old [PATH, NAME].
##                                       "default" resets one.
##
## PATH and NAME, joined, must lead to the system's OpenCL loader. To choose another driver, set
## OCL_ICD_VENDORS before Octave starts.
##
## See also: ocl_context.

function varargout = ocl_lib (varargin)
  [varargout{1:nargout}] = __ocl__ ("ocl_lib", varargin{:});
endfunction
