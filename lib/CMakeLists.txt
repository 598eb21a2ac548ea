# Builds NAME, shared, and NAME_static from whole layers. libculaunch holds the core too, so the layers can share
# functions that neither library exports.
function(culaunch_library name export)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "LAYERS;LINK")
  add_library(${name} SHARED)
  add_library(${name}_static STATIC)
  foreach(suffix "" _static)
    set(target ${name}${suffix})
    foreach(layer ${arg_LAYERS})
      target_sources(${target} PRIVATE $<TARGET_OBJECTS:culaunch_layer_${layer}>)
    endforeach()
    culaunch_defaults(${target})
    target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS} ${arg_LINK})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} EXPORT_NAME ${export}${suffix})
    add_library(culaunch::${export}${suffix} ALIAS ${target})
  endforeach()
  set_target_properties(${name} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  # Both libraries may be in one process, and each must call its own copy of the core.
  target_link_options(${name} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
    LINKER:-Bsymbolic-functions LINKER:--as-needed)
  # Clang leaves a sanitizer's runtime to the program.
  if(NOT CULAUNCH_SANITIZE)
    target_link_options(${name} PRIVATE LINKER:--no-undefined)
  endif()
endfunction()

add_subdirectory(sim)
set_target_properties(culaunch_sim PROPERTIES EXPORT_NAME sim)
add_library(culaunch::sim ALIAS culaunch_sim)

add_subdirectory(core)
culaunch_library(culaunch_core core LAYERS core)

if(NOT CULAUNCH_CORE_ONLY)
  add_subdirectory(util)
  add_subdirectory(jit)
  add_subdirectory(symm)
  add_subdirectory(job)
  target_include_directories(culaunch_layer_job SYSTEM PRIVATE ${CULAUNCH_CJSON_INCLUDE})
  # An install looks for cJSON anew, in culaunch-config.cmake.
  culaunch_library(culaunch culaunch LAYERS core util jit symm job
    LINK m $<BUILD_INTERFACE:${CULAUNCH_CJSON_LIBRARY}> $<INSTALL_INTERFACE:culaunch::cjson>)
endif()
