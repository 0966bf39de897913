penstock_benchmark(limiter SOURCES limiter_bench.cpp LIBRARIES Penstock::limiter benchmark::benchmark)
penstock_benchmark(stats SOURCES stats_bench.cpp LIBRARIES Penstock::stats benchmark::benchmark)
