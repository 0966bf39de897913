# The ready scenarios are compiled in, in this order.
set(ready_scenarios "")
foreach(name demo runaway-script scraper noisy-neighbour window-edge retry-storm credential-stuffing monthly-quota)
  set(file ${PROJECT_SOURCE_DIR}/resources/scenarios/${name}.toml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} toml)
  string(APPEND ready_scenarios "{\"${name}\", R\"toml(${toml})toml\"},\n")
endforeach()
configure_file(ready_scenarios.cpp.in ready_scenarios.cpp @ONLY)

penstock_library(traffic
  SOURCES
    scenario.cpp scenario_reader.cpp scenario_writer.cpp result_json.cpp export.cpp report.cpp svg_chart.cpp
    html_report.cpp
    outcome.cpp cause_book.cpp schedule.cpp lapse_timer.cpp pacer.cpp simulated_client.cpp cast.cpp crowd.cpp
    simulation.cpp
    line_reader.cpp log_line.cpp recording.cpp playback.cpp suggest.cpp replayed_clients.cpp replay.cpp
    gate_answer.cpp gate_caller.cpp
    live_run.cpp live_runs.cpp
    ${CMAKE_CURRENT_BINARY_DIR}/ready_scenarios.cpp
  PUBLIC Penstock::limiter
  PRIVATE Penstock::gate absl::time ZLIB::ZLIB)
