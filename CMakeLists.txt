# Builds one addon a run. `mpi4node build` (lib/cli/build.ts) calls it through cmake-js and sets:
#   MPI4NODE_TARGET     probe, openmpi, mpich or standard
#   MPI4NODE_MPI_FLAGS  the -I and -D flags of that MPI, as a list
#   MPI4NODE_OUTPUT     the folder that receives the addon
cmake_minimum_required(VERSION 3.16)
set(CMAKE_OSX_DEPLOYMENT_TARGET 11.0 CACHE STRING "The oldest supported macOS")
project(mpi4node LANGUAGES CXX)

if(NOT MPI4NODE_TARGET)
  message(FATAL_ERROR "Build with `npx mpi4node build`, or with `npm run build` in a checkout.")
endif()

if(MPI4NODE_TARGET STREQUAL "probe")
  file(GLOB sources CONFIGURE_DEPENDS native/probe/*.cc)
else()
  file(GLOB sources CONFIGURE_DEPENDS native/*.cc native/kernels/*.cc)
endif()

add_library(addon MODULE ${sources})
set_target_properties(addon PROPERTIES
  OUTPUT_NAME ${MPI4NODE_TARGET}
  PREFIX ""
  SUFFIX ".node"
  LIBRARY_OUTPUT_DIRECTORY "${MPI4NODE_OUTPUT}"
  CXX_STANDARD 17
  CXX_STANDARD_REQUIRED ON
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(addon SYSTEM PRIVATE ${CMAKE_JS_INC})
target_compile_definitions(addon PRIVATE
  NAPI_VERSION=8 NAPI_DISABLE_CPP_EXCEPTIONS OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_compile_options(addon PRIVATE -O3 -Wall -Wextra ${MPI4NODE_MPI_FLAGS})
target_link_libraries(addon PRIVATE ${CMAKE_DL_LIBS})
if(NOT MPI4NODE_TARGET STREQUAL "probe")
  target_precompile_headers(addon PRIVATE <napi.h>)
endif()

# No addon links libmpi: the probe opens it first. Binding every symbol at load turns a missing one
# into a load error, where lazy binding would kill the process at the first call.
if(APPLE)
  target_link_options(addon PRIVATE "LINKER:-undefined,dynamic_lookup")
else()
  target_compile_options(addon PRIVATE -fno-plt)
  target_link_options(addon PRIVATE "LINKER:-z,now" "LINKER:--as-needed")
endif()
