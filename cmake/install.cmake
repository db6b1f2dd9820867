# The program, its man page and its completions. They are a component, so that a wheel leaves out what the
# dependencies would install.
include(GNUInstallDirs)

if(SKBUILD)
  set(programs ${SKBUILD_SCRIPTS_DIR})
  set(share ${SKBUILD_DATA_DIR}/share)
  set(manuals ${share}/man)
else()
  set(programs ${CMAKE_INSTALL_BINDIR})
  set(share ${CMAKE_INSTALL_DATADIR})
  set(manuals ${CMAKE_INSTALL_MANDIR})
endif()

install(PROGRAMS $<TARGET_FILE:cuwhy> DESTINATION ${programs} COMPONENT cuwhy)

# The program prints these itself: in English, whatever the language of the machine that builds it.
function(cuwhy_install_printed kind folder name)
  set(file ${PROJECT_BINARY_DIR}/printed.${kind})
  install(CODE "execute_process(COMMAND [[$<TARGET_FILE:cuwhy>]] completions ${kind} --lang en
                                OUTPUT_FILE [[${file}]] COMMAND_ERROR_IS_FATAL ANY)" COMPONENT cuwhy)
  install(FILES ${file} DESTINATION ${folder} RENAME ${name} COMPONENT cuwhy)
endfunction()

# tools/dist/printed.py has the same places.
if(NOT CMAKE_CROSSCOMPILING)
  cuwhy_install_printed(man ${manuals}/man1 cuwhy.1)
  cuwhy_install_printed(bash ${share}/bash-completion/completions cuwhy)
  cuwhy_install_printed(zsh ${share}/zsh/site-functions _cuwhy)
  cuwhy_install_printed(fish ${share}/fish/vendor_completions.d cuwhy.fish)
  cuwhy_install_printed(powershell ${share}/cuwhy cuwhy.ps1)
endif()
