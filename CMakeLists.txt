cmake_minimum_required(VERSION 3.25)
project(Penstock VERSION 0.1.0 DESCRIPTION "A rate limiter that you can see and rehearse" LANGUAGES CXX)

option(PENSTOCK_CONSOLE "Build the desktop console" ${PROJECT_IS_TOP_LEVEL})
option(PENSTOCK_TESTS "Define the targets `tests` and `benchmarks`, which are no part of `all`" OFF)

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(core)
if(PENSTOCK_CONSOLE)
  add_subdirectory(ui)
endif()
add_subdirectory(app)
if(PENSTOCK_TESTS)
  enable_testing()
  add_subdirectory(tests EXCLUDE_FROM_ALL)
endif()
