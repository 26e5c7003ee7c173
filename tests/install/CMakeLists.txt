cmake_minimum_required(VERSION 3.16)
project(user CXX)

find_package(steel 0.1 REQUIRED)
add_executable(user user.cpp)
target_link_libraries(user PRIVATE steel::steel)
