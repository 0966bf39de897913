penstock_library(hosted
  SOURCES
    hosted_api.cpp bridge.cpp bridge_channel.cpp bridge_request.cpp bridge_socket.cpp sample_api.cpp bookshelf.cpp
  PUBLIC Penstock::gate Qt6::HttpServer
  PRIVATE spdlog::spdlog)
