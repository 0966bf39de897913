add_test(NAME library/examples
  COMMAND ${penstock_test_launcher} ${CMAKE_CURRENT_SOURCE_DIR}/build_examples ${PROJECT_BINARY_DIR})
add_test(NAME library/fetch_content COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fetch_content ${PROJECT_SOURCE_DIR})
set_tests_properties(library/examples library/fetch_content PROPERTIES TIMEOUT 600
  ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CXXFLAGS=${CMAKE_CXX_FLAGS};LDFLAGS=${penstock_test_link_flags}")
