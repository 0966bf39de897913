cmake_minimum_required(VERSION 3.25)
project(Penstock VERSION 0.1.0 DESCRIPTION "A rate limiter that you can see and rehearse" LANGUAGES CXX)

option(PENSTOCK_ENGINE "Build the engine, which needs Qt, and not just the limiter" ON)
option(PENSTOCK_CONSOLE "Build the desktop console" ${PROJECT_IS_TOP_LEVEL})
option(PENSTOCK_TESTS "Define the targets `tests` and `benchmarks`, which are no part of `all`" OFF)

set(penstock_wants_engine ${PENSTOCK_ENGINE})
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
find_library(CSV_LIBRARY csv REQUIRED)

add_subdirectory(core)
if(NOT PROJECT_IS_TOP_LEVEL OR NOT PENSTOCK_ENGINE)
  return()
endif()

find_package(CLI11 REQUIRED)
if(PENSTOCK_CONSOLE)
  find_package(Qt6 6.4 REQUIRED COMPONENTS Gui Widgets Charts Svg)
  add_subdirectory(ui)
endif()
add_subdirectory(app)

add_custom_target(check_layers ALL COMMAND ${CMAKE_COMMAND} -P ${PROJECT_SOURCE_DIR}/cmake/CheckLayers.cmake)
include(cmake/Install.cmake)
include(cmake/Packages.cmake)

if(PENSTOCK_TESTS)
  enable_testing()
  add_subdirectory(tests EXCLUDE_FROM_ALL)
endif()
