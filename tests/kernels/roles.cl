// Each parameter's name begins with its role: in, out, both or none.

typedef struct {
  float a, b[7];
} pair;

typedef struct {
  global int* held;
} holder;

void put(global int* to, int value) { *to = value; }
void pass_on(global int* to, global int* from) { put(to, *from); }

kernel void helpers(global int* out_a, global int* in_b, global int* none_c, int in_unused) {
  pass_on(out_a, in_b);  // the first write is in put
}

kernel void updates(global int* both_a, const global int* in_b, global char* out_flags, uint in_count) {
  for (uint k = in_b[0]; k < in_count; ++k) {
    both_a[k] += 1;
    if (both_a[k] > 3) out_flags[in_b[k]] = 1;
  }
}

kernel void casts(global double* both_a, global double* in_b, global int* out_c) {
  global double(*rows)[5] = (global double(*)[5])both_a;
  rows[1][2] += ((global float4*)in_b)->y;
  *(global char*)((ulong)out_c + 3) = 1;
}

kernel void choices(global int* out_a, global int* out_b, global int* in_c, global int* in_d, global int* none_e) {
  global int* from[2] = {in_c, in_d};
  holder kept = {get_global_id(0) == 0 ? out_a : out_b};
  holder copy = kept;
  *copy.held = *from[get_global_id(0) % 2] + (none_e != 0);
}

kernel void swaps(global int* both_a, global int* both_b, int in_steps) {
  global int *from = both_a, *to = both_b;
  for (int k = 0; k < in_steps; ++k) {
    *to = *from;
    global int* other = to;
    to = from;
    from = other;
  }
}

kernel void structs(global pair* out_a, global pair* in_b, pair in_value) {
  out_a[0] = in_b[0];
  out_a[1] = in_value;
}

kernel void atomics(global int* both_a, volatile global int* in_b, volatile global int* out_c, local int* both_d) {
  atomic_inc(both_a);
  atomic_xchg(both_d, 1);
  *in_b;
  *out_c = 0;
}

kernel void vectors(global float* in_a, global float* out_b, global half* in_c, global half* out_d) {
  vstore4(vload4(0, in_a), 0, out_b);
  vstore_half(vload_half(0, in_c), 0, out_d);
}

kernel void copies(global float* in_a, local float* both_b, global float* out_c, global float* none_d) {
  event_t done = async_work_group_copy(both_b, in_a, 4, 0);
  wait_group_events(1, &done);
  prefetch(none_d, 4);
  done = async_work_group_strided_copy(out_c, both_b, 4, 2, 0);
  wait_group_events(1, &done);
}

kernel void results(global float* out_a, global int* out_b, local float* out_c, global float* out_sum) {
  *out_sum = sincos(1.0f, out_a) + frexp(3.0f, out_b) + modf(1.5f, out_c);
}

kernel void images(read_only image2d_t in_a, write_only image2d_t out_b, image3d_t none_c, sampler_t in_sampler) {
  write_imagef(out_b, (int2)(0, get_image_depth(none_c)), read_imagef(in_a, in_sampler, (int2)(0, 0)));
}

kernel void dead_code(global int* none_a) {
  if (sizeof(int) == 1) *none_a = 1;
}
