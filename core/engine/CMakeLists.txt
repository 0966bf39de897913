penstock_library(engine
  SOURCES data_folder.cpp discovery.cpp engine.cpp housekeeper.cpp setup.cpp
  PUBLIC Penstock::policy
  PRIVATE Penstock::api Penstock::gate Penstock::hosted Penstock::service spdlog::spdlog Qt6::Core)
