add_test(NAME library/examples
  COMMAND ${penstock_test_launcher} ${CMAKE_CURRENT_SOURCE_DIR}/build_examples ${PROJECT_BINARY_DIR})
set_tests_properties(library/examples PROPERTIES TIMEOUT 600
  ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CXXFLAGS=${CMAKE_CXX_FLAGS};LDFLAGS=${penstock_test_link_flags}")
