# The man page and the completions are made from the built program's help, so they cannot drift.
find_program(KERNLANE_AWK NAMES awk mawk gawk)
if(CMAKE_CROSSCOMPILING OR NOT KERNLANE_AWK)
  message(STATUS "Left out: the man page and the completions, which need awk and a native build")
  add_custom_target(help-pages)
  return()
endif()

function(from_help writer name destination)
  set(page "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  add_custom_command(
    OUTPUT "${page}" DEPENDS kernlane read_help.awk ${writer}.awk COMMENT "Writing the help for ${writer}"
    COMMAND "${CMAKE_COMMAND}" -E env "KERNLANE=$<TARGET_FILE:kernlane>"
            "${KERNLANE_AWK}" -f read_help.awk -f ${writer}.awk > "${page}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" VERBATIM)
  install(FILES "${page}" DESTINATION "${destination}")
  set(pages ${pages} "${page}" PARENT_SCOPE)
endfunction()

from_help(man kernlane.1 "${CMAKE_INSTALL_MANDIR}/man1")
from_help(bash kernlane "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
from_help(zsh _kernlane "${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions")
from_help(fish kernlane.fish "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d")
add_custom_target(help-pages ALL DEPENDS ${pages})
