find_package(Qt6 6.4 REQUIRED COMPONENTS Test)
find_package(rapidcheck REQUIRED)
find_package(benchmark REQUIRED)

add_custom_target(tests)
add_custom_target(benchmarks)

# penstock_tests(NAME SOURCES ... [LIBRARIES ...]) defines the program NAME_tests. Each source foo_test.cpp holds one
# Qt Test class, ends in PENSTOCK_TEST(ThatClass), and is the CTest test NAME/foo.
function(penstock_tests name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name}_tests ${arg_SOURCES})
  target_link_libraries(${name}_tests PRIVATE Penstock::test_main ${arg_LIBRARIES})
  set_target_properties(${name}_tests PROPERTIES AUTOMOC ON)
  penstock_defaults(${name}_tests)
  target_compile_options(${name}_tests PRIVATE -O0) # Compiling the tests takes longer than running them.
  add_dependencies(tests ${name}_tests)
  foreach(source IN LISTS arg_SOURCES)
    if(source MATCHES "([a-z0-9_]+)_test\\.cpp$")
      add_test(NAME ${name}/${CMAKE_MATCH_1} COMMAND ${name}_tests ${CMAKE_MATCH_1})
      # Qt is not built with the sanitizers: ASan needs freed memory filled to see a use inside it, and TSan cannot
      # see its locks.
      set_tests_properties(${name}/${CMAKE_MATCH_1} PROPERTIES TIMEOUT 240 ENVIRONMENT
        "QT_QPA_PLATFORM=offscreen;ASAN_OPTIONS=max_free_fill_size=4096;TSAN_OPTIONS=ignore_noninstrumented_modules=1")
    endif()
  endforeach()
endfunction()

# penstock_benchmark(NAME SOURCES ... [LIBRARIES ...]) defines the program NAME_bench.
function(penstock_benchmark name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name}_bench ${arg_SOURCES})
  target_link_libraries(${name}_bench PRIVATE ${arg_LIBRARIES})
  penstock_defaults(${name}_bench)
  add_dependencies(benchmarks ${name}_bench)
endfunction()

add_subdirectory(support)
add_subdirectory(policy)
add_subdirectory(limiter)
add_subdirectory(stats)
add_subdirectory(gate)
add_subdirectory(store)
add_subdirectory(traffic)
add_subdirectory(service)
add_subdirectory(api)
add_subdirectory(engine)
add_subdirectory(cluster)
add_subdirectory(client)
add_subdirectory(e2e)
add_subdirectory(library)
if(PENSTOCK_CONSOLE)
  add_subdirectory(ui)
endif()
add_subdirectory(bench)
add_subdirectory(fuzz)
