# Lets the package build against ROS 2 from Python wheels, as well as against an installation.
if(SKBUILD)
  set(Python3_EXECUTABLE ${Python_EXECUTABLE})
  set(PYTHON_EXECUTABLE ${Python_EXECUTABLE})
  # The wheel's data folder is the install prefix, and its Python packages lie beside that.
  set(PYTHON_INSTALL_DIR ../platlib CACHE STRING "")
  set(BUILD_TESTING OFF CACHE BOOL "")
endif()
find_package(Python3 REQUIRED COMPONENTS Interpreter)

execute_process(
  COMMAND ${Python3_EXECUTABLE} -c "import ament_package; print(ament_package.__path__[0])"
  OUTPUT_VARIABLE AMENT_PACKAGE_IMPORTS OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(EXISTS ${AMENT_PACKAGE_IMPORTS}/../ros_wheels_bootstrapper)
  get_filename_component(ROS_WHEELS ${AMENT_PACKAGE_IMPORTS}/../../../.. ABSOLUTE)
  list(PREPEND CMAKE_PREFIX_PATH ${ROS_WHEELS})
  set(ENV{AMENT_PREFIX_PATH} ${ROS_WHEELS})
endif()

# The message wheels' targets name include directories of the machine that built them.
function(forget_missing_include_directories)
  foreach(package ${ARGN})
    set(target ${package}::${package}__rosidl_generator_py)
    if(TARGET ${target})
      set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")
    endif()
  endforeach()
endfunction()
