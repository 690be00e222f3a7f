// Comes before OpenCL C that is to be lowered. These builtins know the grid or touch memory, so the emitter must see
// what they do. Their text is expanded after the user's macros, and so has only reserved names.

// The numbers are the global, local and group indices from 0, 3 and 6; the global size, local size and offset from 9,
// 12 and 15; and the rank at 19.
__attribute__((const)) ulong ferry_item_value(int);
void ferry_wait(void*) __asm__("_ZN5ferry6detail15wait_at_barrierEPv");

#define ferry_along(first, axis, beyond)       \
  ((axis) == 0   ? ferry_item_value(first)     \
   : (axis) == 1 ? ferry_item_value(first + 1) \
   : (axis) == 2 ? ferry_item_value(first + 2) \
                 : beyond)
#define ferry_own_get_global_id(axis) ferry_along(0, axis, 0)
#define ferry_own_get_local_id(axis) ferry_along(3, axis, 0)
#define ferry_own_get_group_id(axis) ferry_along(6, axis, 0)
#define ferry_own_get_global_size(axis) ferry_along(9, axis, 1)
#define ferry_own_get_local_size(axis) ferry_along(12, axis, 1)
#define ferry_own_get_enqueued_local_size ferry_own_get_local_size
#define ferry_own_get_global_offset(axis) ferry_along(15, axis, 0)
#define ferry_own_get_work_dim() ferry_item_value(19)
#define ferry_own_get_num_groups(axis) (ferry_own_get_global_size(axis) / ferry_own_get_local_size(axis))
#define ferry_linear(index, sizes) \
  ((index(2) * ferry_item_value(sizes + 1) + index(1)) * ferry_item_value(sizes) + index(0))
#define ferry_from_offset(axis) (ferry_item_value(axis) - ferry_item_value(15 + axis))
#define ferry_own_get_local_linear_id() ferry_linear(ferry_own_get_local_id, 12)
#define ferry_own_get_global_linear_id() ferry_linear(ferry_from_offset, 9)

#define ferry_own_barrier(...) ferry_wait(0)
#define ferry_own_work_group_barrier ferry_own_barrier
#define ferry_own_mem_fence(...) __atomic_thread_fence(__ATOMIC_SEQ_CST)
#define ferry_own_read_mem_fence ferry_own_mem_fence
#define ferry_own_write_mem_fence ferry_own_mem_fence
#define ferry_own_atomic_work_item_fence ferry_own_mem_fence

// Each item copies its share at once, so to wait is to meet the others.
#define ferry_copy(to, to_step, from, from_step, count, event)                          \
  ({                                                                                    \
    for (__SIZE_TYPE__ ferry_k = ferry_own_get_local_linear_id(); ferry_k < count;      \
         ferry_k += ferry_item_value(12) * ferry_item_value(13) * ferry_item_value(14)) \
      to[ferry_k * to_step] = from[ferry_k * from_step];                                \
    event;                                                                              \
  })
#define ferry_own_async_work_group_copy(to, from, count, event) ferry_copy(to, 1, from, 1, count, event)
#define ferry_own_gather(to, from, count, step, event) ferry_copy(to, 1, from, step, count, event)
#define ferry_own_scatter(to, from, count, step, event) ferry_copy(to, step, from, 1, count, event)
#define ferry_own_wait_group_events ferry_own_barrier
#define ferry_own_prefetch(...) (void)0

// Atomics are relaxed in OpenCL 1.2. Those of 2.0 are sequentially consistent here, whatever order they ask for.
#define ferry_own_atomic_add(place, value) __atomic_fetch_add(place, value, __ATOMIC_RELAXED)
#define ferry_own_atomic_sub(place, value) __atomic_fetch_sub(place, value, __ATOMIC_RELAXED)
#define ferry_own_atomic_min(place, value) __atomic_fetch_min(place, value, __ATOMIC_RELAXED)
#define ferry_own_atomic_max(place, value) __atomic_fetch_max(place, value, __ATOMIC_RELAXED)
#define ferry_own_atomic_and(place, value) __atomic_fetch_and(place, value, __ATOMIC_RELAXED)
#define ferry_own_atomic_or(place, value) __atomic_fetch_or(place, value, __ATOMIC_RELAXED)
#define ferry_own_atomic_xor(place, value) __atomic_fetch_xor(place, value, __ATOMIC_RELAXED)
#define ferry_own_atomic_inc(place) ferry_own_atomic_add(place, 1)
#define ferry_own_atomic_dec(place) ferry_own_atomic_sub(place, 1)
#define ferry_own_atomic_xchg(place, value) __atomic_exchange_n(place, value, __ATOMIC_RELAXED)
typedef uint ferry_bits;
typedef float ferry_real;
#define ferry_swap_real(space, place, value) \
  __builtin_astype(ferry_own_atomic_xchg((space ferry_bits*)place, __builtin_astype(value, ferry_bits)), ferry_real)
#define ferry_own_swap_global_real(place, value) ferry_swap_real(__global, place, value)
#define ferry_own_swap_local_real(place, value) ferry_swap_real(__local, place, value)
#define ferry_own_atomic_cmpxchg(place, old, value) \
  (__atomic_compare_exchange_n(place, &old, value, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED), old)

#define ferry_own_atomic_fetch_add(place, value, ...) __c11_atomic_fetch_add(place, value, __ATOMIC_SEQ_CST)
#define ferry_own_atomic_fetch_sub(place, value, ...) __c11_atomic_fetch_sub(place, value, __ATOMIC_SEQ_CST)
#define ferry_own_atomic_fetch_min(place, value, ...) __c11_atomic_fetch_min(place, value, __ATOMIC_SEQ_CST)
#define ferry_own_atomic_fetch_max(place, value, ...) __c11_atomic_fetch_max(place, value, __ATOMIC_SEQ_CST)
#define ferry_own_atomic_fetch_and(place, value, ...) __c11_atomic_fetch_and(place, value, __ATOMIC_SEQ_CST)
#define ferry_own_atomic_fetch_or(place, value, ...) __c11_atomic_fetch_or(place, value, __ATOMIC_SEQ_CST)
#define ferry_own_atomic_fetch_xor(place, value, ...) __c11_atomic_fetch_xor(place, value, __ATOMIC_SEQ_CST)
#define ferry_own_atomic_init(place, value) __c11_atomic_init(place, value)
#define ferry_own_atomic_load(place, ...) __c11_atomic_load(place, __ATOMIC_SEQ_CST)
#define ferry_own_atomic_store(place, value, ...) __c11_atomic_store(place, value, __ATOMIC_SEQ_CST)
#define ferry_own_atomic_exchange(place, value, ...) __c11_atomic_exchange(place, value, __ATOMIC_SEQ_CST)
#define ferry_own_atomic_compare_exchange_strong(place, old, value, ...) \
  __c11_atomic_compare_exchange_strong(place, old, value, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)
#define ferry_own_atomic_compare_exchange_weak ferry_own_atomic_compare_exchange_strong
