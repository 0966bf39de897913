penstock_tests(traffic
  SOURCES
    scenario_file_test.cpp schedule_test.cpp simulation_test.cpp log_line_test.cpp replay_test.cpp export_test.cpp
    live_run_test.cpp
  LIBRARIES Penstock::traffic Penstock::test_engine ZLIB::ZLIB)
