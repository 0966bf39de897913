# Fails if an include runs against the layers. Run by every build: cmake -P cmake/CheckLayers.cmake
cmake_minimum_required(VERSION 3.25)
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)

# Reports each include in the files under `folder` that matches `pattern`.
function(forbid folder pattern why)
  file(GLOB_RECURSE files RELATIVE ${root} ${root}/${folder}/*.h ${root}/${folder}/*.cpp)
  foreach(file IN LISTS files)
    file(STRINGS ${root}/${file} includes REGEX "^#include ${pattern}")
    foreach(include IN LISTS includes)
      message(SEND_ERROR "${file}: ${include}: ${why}")
    endforeach()
  endforeach()
endfunction()

file(STRINGS ${root}/core/CMakeLists.txt above REGEX "^add_subdirectory")
list(TRANSFORM above REPLACE "add_subdirectory\\((.*)\\)" "\\1")
while(above)
  list(POP_FRONT above layer)
  list(JOIN above "|" later)
  forbid(core/${layer} "\"core/(${later}|-)/" "core/CMakeLists.txt puts that folder above ${layer}")
  if(NOT layer MATCHES "^(api|client)$")
    forbid(core/${layer} "<Q" "in core, only api and client use Qt")
  endif()
endwhile()

forbid(core "\"(app|ui|tests)/" "core knows nothing of what is built on it")
forbid(core/include "(\"|<(Q|absl|boost|fmt))" "a public header needs only the standard library")
forbid(ui "\"(app|tests|core/(api|cluster|gate|service|store))/" "the console reaches an engine through the admin API")
