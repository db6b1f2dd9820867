# The system's libraries where CMake finds them; otherwise pinned releases, so that a compiler is enough.
include(FetchContent)

macro(cuwhy_dependency name repository tag)
  FetchContent_Declare(${name} GIT_REPOSITORY https://github.com/${repository} GIT_TAG ${tag} GIT_SHALLOW ON
                       SYSTEM FIND_PACKAGE_ARGS)
  FetchContent_MakeAvailable(${name})
endmacro()

cuwhy_dependency(fmt fmtlib/fmt 9.1.0)
cuwhy_dependency(CLI11 CLIUtils/CLI11 v2.1.2)
cuwhy_dependency(nlohmann_json nlohmann/json v3.11.2)
if(CUWHY_TESTS)
  cuwhy_dependency(GTest google/googletest release-1.12.1)
endif()

# Static where that is possible, so that the program is one file.
set(ZLIB_USE_STATIC_LIBS ON)
find_package(ZLIB QUIET)
if(NOT ZLIB_FOUND)
  set(ZLIB_USE_STATIC_LIBS OFF)
  cuwhy_dependency(ZLIB madler/zlib v1.3.1)
endif()
if(NOT TARGET ZLIB::ZLIB)
  add_library(ZLIB::ZLIB ALIAS zlibstatic)
endif()

# Releases up to this one need no Abseil. A later one from the system is linked as a shared library.
find_path(RE2_INCLUDE_DIR re2/re2.h)
if(RE2_INCLUDE_DIR)
  file(STRINGS ${RE2_INCLUDE_DIR}/re2/re2.h needs_abseil REGEX "#include \"absl/")
  if(needs_abseil)
    find_library(RE2_LIBRARY re2 REQUIRED)
  else()
    find_library(RE2_LIBRARY NAMES libre2.a re2 REQUIRED)
  endif()
  find_package(Threads REQUIRED)
  add_library(re2::re2 INTERFACE IMPORTED)
  target_include_directories(re2::re2 INTERFACE ${RE2_INCLUDE_DIR})
  target_link_libraries(re2::re2 INTERFACE ${RE2_LIBRARY} Threads::Threads)
else()
  set(RE2_BUILD_TESTING OFF CACHE BOOL "")
  cuwhy_dependency(re2 google/re2 2023-03-01)
endif()
