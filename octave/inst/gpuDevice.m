classdef gpuDevice < handle
  ## D = gpuDevice ()
  ## D = gpuDevice (1)
  ##
  ## Describe the device that holds the OCL matrices. FERRY_DEVICE or ocl_context chooses it, so its index is always 1.
  ##
  ##   D.Name, D.Vendor, D.Id    such as "cuda:0" or "host" for the last
  ##   D.IsGPU, D.SupportsDouble
  ##   D.TotalMemory             in bytes
  ##   D.AvailableMemory         the total, less the size of this session's matrices
  ##   wait (D)                  compute every pending matrix, and wait for the device; call it before toc
  ##   reset (D)                 free every OCL matrix, as ocl_context ("destroy") does
  ##
  ## See also: gputimeit, ocl_context.

  properties (SetAccess = private)
    Name
    Vendor
    Id
    Index = 1
    IsGPU
    SupportsDouble
    TotalMemory
  endproperties

  properties (Dependent)
    AvailableMemory
  endproperties

  methods
    function self = gpuDevice (index)
      if (nargin > 0 && ! isequal (index, 1))
        error ("gpuDevice: the index must be 1; choose another device with FERRY_DEVICE or ocl_context");
      endif
      for [value, name] = rmfield (__ocl__ ("describe_device"), "UsedMemory")
        self.(name) = value;
      endfor
    endfunction

    function bytes = get.AvailableMemory (self)
      bytes = max (self.TotalMemory - __ocl__ ("describe_device").UsedMemory, 0);
    endfunction

    function wait (self)
      __ocl__ ("wait");
    endfunction

    function reset (self)
      ocl_context ("destroy");
    endfunction

    function disp (self)
      printf ("  %s (%s), with %.1f GiB\n", self.Name, self.Id, self.TotalMemory / 2 ^ 30);
    endfunction
  endmethods
endclassdef
