# The heap alone, with a mock in place of the runtime. Under a sanitizer it steps aside, which test_heap.py covers.
add_library(fake_libraries SHARED fake_libraries.cpp)
target_link_libraries(fake_libraries PRIVATE ferry_warnings)

add_executable(heap_tests
  ../../src/support/os/allocations.cpp allocator_test.cpp bounds_test.cpp mock_runtime.cpp signals_test.cpp spans_test.cpp
  wrappers_test.cpp)
set_target_properties(heap_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(heap_tests PRIVATE -O0)
target_link_options(heap_tests PRIVATE LINKER:--as-needed)
target_link_libraries(heap_tests PRIVATE test_support ferry_runtime_module fake_libraries ferry::heap GTest::gtest_main)
add_test(NAME heap COMMAND heap_tests --gtest_brief=1)
set_tests_properties(heap PROPERTIES TIMEOUT 300)
