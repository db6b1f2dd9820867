cmake_minimum_required(VERSION 3.25)
project(cuwhy VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(CUWHY_TESTS "Build the unit tests" OFF)
option(CUWHY_SANITIZE "Build with ASan and UBSan" OFF)
option(CUWHY_WERROR "Treat warnings as errors" OFF)

include(cmake/dependencies.cmake)
include(cmake/layer.cmake)

# A layer can include only those that it names here.
cuwhy_layer(base PRIVATE fmt::fmt-header-only)
cuwhy_layer(model USES base PRIVATE nlohmann_json::nlohmann_json)
cuwhy_layer(catalog USES model)
cuwhy_layer(binary USES base PRIVATE ZLIB::ZLIB)
cuwhy_layer(loader USES model)
cuwhy_layer(gather USES catalog binary loader PRIVATE re2::re2 cuwhy_toml cuwhy_yaml ${CMAKE_DL_LIBS})
cuwhy_layer(resolve USES catalog loader)
cuwhy_layer(diagnose USES resolve)
cuwhy_layer(remedy USES diagnose)
cuwhy_layer(lint USES remedy)
cuwhy_layer(act USES gather)
cuwhy_layer(report USES model PRIVATE nlohmann_json::nlohmann_json)
cuwhy_layer(cli USES gather act lint report PRIVATE CLI11::CLI11)

include(cmake/generated.cmake)
target_compile_definitions(cuwhy_cli PRIVATE CUWHY_VERSION="${PROJECT_VERSION}")

add_executable(cuwhy src/cli/main.cpp)
target_link_libraries(cuwhy PRIVATE cuwhy_cli cuwhy_options)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT CUWHY_SANITIZE)
  # glibc stays dynamic: a fully static program cannot load the driver.
  target_link_options(cuwhy PRIVATE -static-libstdc++ -static-libgcc -Wl,--gc-sections $<$<CONFIG:Release>:-s>)
endif()
install(TARGETS cuwhy)

if(CUWHY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
