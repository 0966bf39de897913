penstock_library(ui_shell MOC
  SOURCES main_window.cpp sidebar.cpp status_strip.cpp start_screen.cpp engine_dialogs.cpp
  PUBLIC Penstock::ui_pages)
target_compile_definitions(penstock_ui_shell PRIVATE PENSTOCK_VERSION="${PROJECT_VERSION}")
