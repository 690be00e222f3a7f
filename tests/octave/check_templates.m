function check_templates ()
  source = "template <class T> kernel void f (global T* y, global const T* x) { y[get_global_id (0)] = N * x[get_global_id (0)]; }";
  p = ocl_program (source, "-cl-std=CLC++ -DN=3");
  assert (gather (p ("f<float>", 2, {2; "single"}, ocl_single ([1, 2]))), single ([3; 6]));
  file = [tempname() " données.clcpp"];
  handle = fopen (file, "w");
  fputs (handle, [char([239, 187, 191]) source "\r\n"]);
  fclose (handle);
  q = ocl_program_file (file, "-DN=2");
  delete (file);
  assert (gather (q (q ("f<short>"), 2, {2; "int16"}, int16 ([1, 2]))), int16 ([2; 4]));
  r = ocl_program ("__global__ void g (int* y, int* x) { extern __shared__ int s[]; s[threadIdx.x] = x[threadIdx.x]; __syncthreads (); y[threadIdx.x] = N * s[1 - threadIdx.x]; }", "-DN=2 -x cuda");
  assert (gather (r ("g", [2; 0; 2], {2; "int32"}, int32 ([1, 2]), 2)), int32 ([4; 2]));
endfunction
