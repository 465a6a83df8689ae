cmake_minimum_required(VERSION 3.13)
project(consumer C)

find_package(logitsieve ${WANTED_VERSION} REQUIRED ${WANTED_COMPONENTS})

add_executable(consumer ../consumer.c)
target_link_libraries(consumer PRIVATE logitsieve::logitsieve)

if(TARGET logitsieve::json)
  add_executable(json-consumer ../consumer.c)
  target_compile_definitions(json-consumer PRIVATE WITH_JSON)
  target_link_libraries(json-consumer PRIVATE logitsieve::json)
endif()
