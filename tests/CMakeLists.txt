file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE cuwhy_cli cuwhy_options cuwhy_gtest)
target_link_options(unit_tests PRIVATE $<$<BOOL:${MINGW}>:-static>)
# Optimising the tests themselves takes longer than running them.
target_compile_options(unit_tests PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-O0>)
set_target_properties(unit_tests PROPERTIES UNITY_BUILD ${CUWHY_UNITY} UNITY_BUILD_BATCH_SIZE 0)
add_test(NAME unit COMMAND unit_tests)
