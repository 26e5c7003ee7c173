# A user's project, which `run` copies out of the checkout.
cmake_minimum_required(VERSION 3.16)
project(user CXX)

find_package(steel 0.1 REQUIRED)
add_compile_options(-Wall -Wextra -Wpedantic -Werror)

add_executable(user user.cpp)
target_link_libraries(user PRIVATE steel::steel)
add_executable(kernel kernel.cpp)
target_link_libraries(kernel PRIVATE steel::aie)
add_executable(runtime runtime.cpp)
target_link_libraries(runtime PRIVATE steel::runtime)
add_executable(graph graph.cpp negate.cpp)
target_link_libraries(graph PRIVATE steel::adf)
target_compile_definitions(graph PRIVATE FACTOR=-1)
steel_adf_flags(graph)

add_custom_target(version ALL steel::tool --version VERBATIM)
