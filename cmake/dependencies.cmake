# The system's libraries where CMake finds them; otherwise pinned releases, so that a compiler is enough.
# Each becomes a target named cuwhy_NAME.
include(FetchContent)

macro(cuwhy_fetch name repository tag)
  FetchContent_Declare(${name} GIT_REPOSITORY https://github.com/${repository} GIT_TAG ${tag} GIT_SHALLOW ON
                       SOURCE_SUBDIR not-built)
  FetchContent_MakeAvailable(${name})
endmacro()

# A last argument names the folder of the headers in the repository, if that is not "include".
function(cuwhy_headers name header repository tag)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${name})
  if(NOT ${name}_INCLUDE_DIR)
    cuwhy_fetch(${name} ${repository} ${tag})
    set(folders ${ARGN} include)
    list(GET folders 0 folder)
    set(${name}_INCLUDE_DIR ${${name}_SOURCE_DIR}/${folder})
  endif()
  add_library(cuwhy_${name} INTERFACE)
  target_include_directories(cuwhy_${name} SYSTEM INTERFACE ${${name}_INCLUDE_DIR})
endfunction()

# Static where that is possible, so that the program is one file. The projects' own CMake files are not run: they
# would add their tests, tools and install rules to this build.
function(cuwhy_library name header library repository tag)
  cmake_parse_arguments(PARSE_ARGV 5 ITS "" "" "INCLUDES;SOURCES")
  find_path(${name}_INCLUDE_DIR ${header})
  find_library(${name}_LIBRARY NAMES lib${library}.a ${library})
  if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
    add_library(cuwhy_${name} INTERFACE)
    target_include_directories(cuwhy_${name} SYSTEM INTERFACE ${${name}_INCLUDE_DIR})
    target_link_libraries(cuwhy_${name} INTERFACE ${${name}_LIBRARY} Threads::Threads)
    return()
  endif()
  cuwhy_fetch(${name} ${repository} ${tag})
  list(TRANSFORM ITS_SOURCES PREPEND ${${name}_SOURCE_DIR}/)
  list(TRANSFORM ITS_INCLUDES PREPEND ${${name}_SOURCE_DIR}/)
  file(GLOB sources ${ITS_SOURCES})
  add_library(cuwhy_${name} STATIC ${sources})
  target_include_directories(cuwhy_${name} SYSTEM PUBLIC ${ITS_INCLUDES})
  target_link_libraries(cuwhy_${name} PUBLIC Threads::Threads)
  # They were written before C++20, and before GCC stopped including <cstdint> with other headers.
  set_target_properties(cuwhy_${name} PROPERTIES CXX_STANDARD 17)
  if(NOT MSVC)
    target_compile_options(cuwhy_${name} PRIVATE -w -ffunction-sections -fdata-sections "SHELL:-include stdint.h")
  endif()
endfunction()

find_package(Threads REQUIRED)

cuwhy_headers(fmt fmt/format.h fmtlib/fmt 9.1.0)
target_compile_definitions(cuwhy_fmt INTERFACE FMT_HEADER_ONLY)
cuwhy_headers(cli11 CLI/CLI.hpp CLIUtils/CLI11 v2.1.2)
cuwhy_headers(json nlohmann/json.hpp nlohmann/json v3.11.2)
cuwhy_headers(utf8cpp utf8/unchecked.h nemtrif/utfcpp v3.2.3 source)
# toml++ is compiled in model/toml.cpp.
cuwhy_headers(toml toml++/toml.h marzer/tomlplusplus v3.3.0)
target_compile_definitions(cuwhy_toml INTERFACE TOML_HEADER_ONLY=0 TOML_ENABLE_FORMATTERS=0)

cuwhy_library(zlib zlib.h z madler/zlib v1.3.1 INCLUDES . SOURCES adler32.c crc32.c inf*.c zutil.c)
cuwhy_library(yaml yaml-cpp/yaml.h yaml-cpp jbeder/yaml-cpp 0.8.0 INCLUDES include SOURCES src/*.cpp)
if(yaml_LIBRARY)
  target_compile_definitions(cuwhy_yaml INTERFACE YAML_CPP_STATIC_DEFINE)
else()
  target_compile_definitions(cuwhy_yaml PUBLIC YAML_CPP_STATIC_DEFINE)
  target_precompile_headers(cuwhy_yaml PRIVATE <algorithm> <map> <memory> <sstream> <vector>)
endif()

# Releases up to this one need no Abseil. A later one from the system is linked as a shared library.
find_path(re2_INCLUDE_DIR re2/re2.h)
if(re2_INCLUDE_DIR)
  file(STRINGS ${re2_INCLUDE_DIR}/re2/re2.h needs_abseil REGEX "#include \"absl/")
  if(needs_abseil)
    find_library(re2_LIBRARY re2 REQUIRED)
  endif()
endif()
cuwhy_library(re2 re2/re2.h re2 google/re2 2023-03-01 INCLUDES . SOURCES re2/*.cc util/rune.cc util/strutil.cc)

if(CUWHY_TESTS)
  cuwhy_library(gtest gtest/gtest.h gtest google/googletest release-1.12.1
                INCLUDES googletest googletest/include SOURCES googletest/src/gtest-all.cc)
endif()
