# Adds libFuzzer's counters to the sanitized build, so that one build serves the tests and the fuzzers.
if(NOT CUWHY_SANITIZE OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "CUWHY_FUZZ needs CUWHY_SANITIZE and Clang")
endif()
set(unwatched ${PROJECT_SOURCE_DIR}/tests/fuzz/unwatched.txt)
# Tracing comparisons slows everything. It pays only for the numbers of binary formats: texts go through memcmp.
target_compile_options(cuwhy_options INTERFACE
  -fsanitize=fuzzer-no-link -fsanitize-coverage-ignorelist=${unwatched} -fsanitize-ignorelist=${unwatched}
  $<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:NAME>,cuwhy_binary>>:-fno-sanitize-coverage=trace-cmp,indirect-calls>)
target_link_options(cuwhy_options INTERFACE -fsanitize=fuzzer-no-link)
