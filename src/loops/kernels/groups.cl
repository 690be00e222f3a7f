// Calls ferry_work_item for each item of the user's own grid.

#define GROUP_INDEX(k) (FERRY_OWN(k) + FERRY_GROUP_ID(k))
#define GLOBAL_INDEX(k) (FERRY_OWN(3 + k) + GROUP_INDEX(k) * FERRY_LOCAL_SIZE(k) + FERRY_LOCAL_ID(k))

// A CUDA kernel's own bounds decide how many registers it gets.
#if defined FERRY_LAUNCH_BOUNDS && defined __CUDACC_RTC__
#define BOUNDS __launch_bounds__(FERRY_LAUNCH_BOUNDS)
#else
#define BOUNDS
#endif

FERRY_KERNEL BOUNDS void run_groups(FERRY_KERNEL_PARAMETERS FERRY_LOCAL_PARAMETER(shared)) {
  FERRY_DECLARE_LOCAL(shared);
  FERRY_ENTER();
  ferry_work_item(FERRY_ARGUMENTS, GLOBAL_INDEX(0), GLOBAL_INDEX(1), GLOBAL_INDEX(2), FERRY_LOCAL_ID(0),
                  FERRY_LOCAL_ID(1), FERRY_LOCAL_ID(2), GROUP_INDEX(0), GROUP_INDEX(1), GROUP_INDEX(2),
                  (FERRY_LOCAL uchar*)shared);
}
