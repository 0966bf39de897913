cmake_minimum_required(VERSION 3.25)
project(HostedExample LANGUAGES CXX)

find_package(Penstock REQUIRED)
add_executable(hosted_example main.cpp)
target_link_libraries(hosted_example PRIVATE Penstock::engine)
