file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE cuwhy_cli cuwhy_data cuwhy_options cuwhy_gtest)
target_link_options(unit_tests PRIVATE $<$<BOOL:${MINGW}>:-static>)
target_compile_definitions(unit_tests PRIVATE CUWHY_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
# Optimising the tests themselves takes longer than running them.
target_compile_options(unit_tests PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-O0>)
set_target_properties(unit_tests PROPERTIES UNITY_BUILD ${CUWHY_UNITY} UNITY_BUILD_BATCH_SIZE 0)
add_test(NAME unit COMMAND unit_tests)

# It links only what a browser has, so a call to the machine from the engine does not link.
add_executable(engine_tests engine/engine_test.cpp unit/main.cpp)
target_link_libraries(engine_tests PRIVATE cuwhy_engine cuwhy_data cuwhy_report cuwhy_options cuwhy_gtest)
target_link_options(engine_tests PRIVATE $<$<BOOL:${MINGW}>:-static>)
add_test(NAME engine COMMAND engine_tests)

# tests/e2e/test_versions.py compares its answers with those of PyPI's packaging.
add_executable(ask_versions oracle/ask_versions.cpp)
target_link_libraries(ask_versions PRIVATE cuwhy_model cuwhy_options)
add_dependencies(unit_tests ask_versions)

# The library is declared in every build, so that the linter finds its files.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cpp)
  add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL ${fuzz_sources})
  target_link_libraries(fuzz_targets PUBLIC cuwhy_cli cuwhy_options PRIVATE cuwhy_json cuwhy_re2)
  target_compile_options(fuzz_targets PRIVATE -O0)
  set_target_properties(fuzz_targets PROPERTIES UNITY_BUILD ${CUWHY_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endif()
if(CUWHY_FUZZ)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_targets cuwhy_data)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
