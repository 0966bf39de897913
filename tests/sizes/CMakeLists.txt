penstock_tests(sizes
  SOURCES policies_test.cpp scenarios_test.cpp imports_test.cpp logs_test.cpp requests_test.cpp
  LIBRARIES Penstock::test_program Penstock::test_gate ZLIB::ZLIB)
