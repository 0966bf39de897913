cmake_minimum_required(VERSION 3.25)
project(LimiterExample LANGUAGES CXX)

find_package(Penstock REQUIRED COMPONENTS limiter)
add_executable(limiter_example main.cpp)
target_link_libraries(limiter_example PRIVATE Penstock::limiter)
