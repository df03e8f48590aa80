cmake_minimum_required(VERSION 3.16)
project(game C)

find_package(stackfsm 0.2 REQUIRED COMPONENTS lua json debug)

add_executable(game game.c)
target_link_libraries(game PRIVATE stackfsm::stackfsm)

add_executable(scripted scripted.c)
target_link_libraries(scripted PRIVATE stackfsm::lua)

add_executable(loader loader.c)
target_link_libraries(loader PRIVATE stackfsm::json)

add_executable(debugged debugged.c)
target_link_libraries(debugged PRIVATE stackfsm::debug)
