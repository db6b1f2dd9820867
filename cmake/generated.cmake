# Sources that follow from the contents of folders, so that a new table or cause needs no entry in a list.
set(generated ${PROJECT_BINARY_DIR}/generated)

file(GLOB tables CONFIGURE_DEPENDS data/*)
list(FILTER tables EXCLUDE REGEX "/sources\\.tsv$")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${tables})
set(arrays "")
set(entries "")
foreach(table ${tables})
  get_filename_component(name ${table} NAME)
  string(MAKE_C_IDENTIFIER ${name} id)
  file(READ ${table} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND arrays "const unsigned char ${id}[] = {${bytes}};\n")
  string(APPEND entries "{\"${name}\", \"data/${name}\", {reinterpret_cast<const char*>(${id}), sizeof ${id}}},\n")
endforeach()
file(CONFIGURE OUTPUT ${generated}/embedded_tables.cpp @ONLY CONTENT [[
#include "catalog/table.h"
namespace {
@arrays@}
std::vector<cuwhy::catalog::TableFile> cuwhy::catalog::embedded_tables() { return {
@entries@}; }
]])
target_sources(cuwhy_catalog PRIVATE ${generated}/embedded_tables.cpp)

file(GLOB causes CONFIGURE_DEPENDS src/diagnose/causes/*.cpp)
list(TRANSFORM causes REPLACE "^.*/(.*)\\.cpp$" "CUWHY_CAUSE(\\1)")
list(JOIN causes "\n" causes)
file(CONFIGURE OUTPUT ${generated}/cause_list.inc @ONLY CONTENT "@causes@\n")
target_include_directories(cuwhy_diagnose PRIVATE ${generated})
