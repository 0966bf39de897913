penstock_benchmark(limiter SOURCES limiter_bench.cpp LIBRARIES Penstock::limiter benchmark::benchmark)
