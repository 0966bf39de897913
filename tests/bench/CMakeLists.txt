penstock_benchmark(limiter SOURCES limiter_bench.cpp LIBRARIES Penstock::limiter benchmark::benchmark)
penstock_benchmark(stats SOURCES stats_bench.cpp LIBRARIES Penstock::stats benchmark::benchmark)
penstock_benchmark(floor SOURCES side_by_side/peers/floor.cpp)
penstock_benchmark(bare_qt SOURCES side_by_side/peers/bare_qt.cpp LIBRARIES Qt6::HttpServer)
