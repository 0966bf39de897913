# find_package(Penstock) gives Penstock::engine and Penstock::limiter.
# With COMPONENTS limiter it gives only the latter, and looks for no Qt.

set(penstock_wants_engine TRUE)
if(Penstock_FIND_COMPONENTS STREQUAL "limiter")
  set(penstock_wants_engine FALSE)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/Dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/PenstockLimiterTargets.cmake)
if(penstock_wants_engine)
  include(${CMAKE_CURRENT_LIST_DIR}/PenstockEngineTargets.cmake)
endif()
