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
option(CUWHY_UNITY "Compile each folder as one file, which is several times as fast" ON)

include(cmake/layer.cmake)
include(cmake/dependencies.cmake)

# A layer can include only those that it names here.
cuwhy_layer(base PRIVATE fmt)
cuwhy_layer(model SMALL USES base PRIVATE json)
cuwhy_layer(catalog USES model)
cuwhy_layer(binary USES base PRIVATE zlib)
cuwhy_layer(loader USES model)
cuwhy_layer(gather SMALL USES catalog binary loader PRIVATE re2 toml yaml json
  HOT text/cleaner.cpp text/decoder.cpp text/keywords.cpp)
cuwhy_layer(resolve SMALL USES catalog loader)
cuwhy_layer(diagnose SMALL USES resolve)
cuwhy_layer(remedy SMALL USES diagnose)
cuwhy_layer(lint SMALL USES remedy)
cuwhy_layer(compare SMALL USES model)
cuwhy_layer(act SMALL USES gather)
cuwhy_layer(report SMALL USES model PRIVATE json)
cuwhy_layer(cli SMALL USES gather act lint compare report PRIVATE cli11 json)
target_link_libraries(cuwhy_gather PRIVATE ${CMAKE_DL_LIBS} $<$<BOOL:${WIN32}>:setupapi>)

include(cmake/generated.cmake)
target_compile_definitions(cuwhy_cli PRIVATE CUWHY_VERSION="${PROJECT_VERSION}")

add_executable(cuwhy src/cli/main.cpp)
target_link_libraries(cuwhy PRIVATE cuwhy_cli cuwhy_options)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT CUWHY_SANITIZE)
  # glibc stays dynamic: a fully static program cannot load the driver.
  target_link_options(cuwhy PRIVATE -static-libstdc++ -static-libgcc -Wl,--gc-sections $<$<CONFIG:Release>:-s>)
elseif(MINGW)
  target_link_options(cuwhy PRIVATE -static -Wl,--gc-sections $<$<CONFIG:Release>:-s>)
endif()
include(cmake/install.cmake)

if(CUWHY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
