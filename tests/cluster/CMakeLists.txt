penstock_tests(cluster
  SOURCES
    redis_process.cpp relay.cpp merge_test.cpp shared_limits_test.cpp
  LIBRARIES Penstock::cluster Penstock::limiter_properties PkgConfig::hiredis Qt6::Network)
