add_library(cuwhy_options INTERFACE)
if(NOT MSVC)
  # Designated initializers leave fields at their defaults on purpose.
  target_compile_options(cuwhy_options INTERFACE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-missing-field-initializers
    -ffunction-sections -fdata-sections $<$<BOOL:${CUWHY_WERROR}>:-Werror>)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 14)
  # GCC 12 and 13 raise these for correct uses of std::string and std::optional.
  target_compile_options(cuwhy_options INTERFACE -Wno-restrict -Wno-array-bounds -Wno-maybe-uninitialized)
endif()
if(CUWHY_SANITIZE)
  target_compile_options(cuwhy_options INTERFACE -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(cuwhy_options INTERFACE -fsanitize=address,undefined)
  target_compile_definitions(cuwhy_options INTERFACE _GLIBCXX_ASSERTIONS)
endif()

# One library for a folder of src/. Its include directory has a link to that folder and nothing else, so that an
# include of a layer that it may not use fails to compile.
function(cuwhy_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 LAYER "" "" "USES;PRIVATE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  set(view ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${name} ${view}/${name} SYMBOLIC)

  add_library(cuwhy_${name} STATIC ${sources})
  target_include_directories(cuwhy_${name} PUBLIC ${view})
  list(TRANSFORM LAYER_USES PREPEND cuwhy_)
  target_link_libraries(cuwhy_${name} PUBLIC ${LAYER_USES} PRIVATE cuwhy_options ${LAYER_PRIVATE})
  target_precompile_headers(cuwhy_${name} PRIVATE
    <algorithm> <array> <chrono> <functional> <map> <memory> <optional> <span> <string> <variant> <vector>)
endfunction()
