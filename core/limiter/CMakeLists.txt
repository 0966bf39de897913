penstock_library(limiter
  SOURCES
    limiter.cpp algorithms.cpp counter_table.cpp judge.cpp penalty_book.cpp in_flight.cpp pace.cpp clock.cpp
    snapshot.cpp claim.cpp rules.cpp route_matcher.cpp in_force.cpp rate_limiter.cpp
  PUBLIC Penstock::policy absl::flat_hash_map absl::flat_hash_set absl::inlined_vector Threads::Threads)

# Unrolls the loops over a stack of limits.
target_compile_options(penstock_limiter PRIVATE $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:-O3>)
penstock_hot_path(penstock_limiter)
