# colcon builds this directly. pip builds it through scikit-build-core, which sets SKBUILD.
cmake_minimum_required(VERSION 3.20)
project(retina_ros LANGUAGES NONE)

install(DIRECTORY config launch urdf DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

# Fast DDS 3 has other names for three of the profile's elements.
file(READ config/two_hosts.xml profile)
string(REPLACE heartbeatPeriod heartbeat_period profile "${profile}")
string(REPLACE ResponseDelay _response_delay profile "${profile}")
file(WRITE ${PROJECT_BINARY_DIR}/two_hosts_fastdds3.xml "${profile}")
install(FILES ${PROJECT_BINARY_DIR}/two_hosts_fastdds3.xml DESTINATION share/${PROJECT_NAME}/config)

include(cmake/ros_wheels.cmake)
if(SKBUILD AND NOT ROS_WHEELS AND NOT AMENT_PACKAGE_IMPORTS)
  message(STATUS "No ROS 2 here: installing the library without its messages")
  install(DIRECTORY msg DESTINATION share/${PROJECT_NAME})  # bags need their definitions
  return()
endif()

enable_language(C CXX)
find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(std_msgs REQUIRED)
if(ROS_WHEELS)
  find_package(service_msgs REQUIRED)
  forget_missing_include_directories(std_msgs builtin_interfaces service_msgs)
endif()

file(GLOB messages RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES builtin_interfaces std_msgs)

# Makes an executable that runs `retina` with these words ahead of its own arguments.
function(install_launcher name words destination)
  set(launcher ${PROJECT_BINARY_DIR}/launchers/${name})
  configure_file(cmake/launcher.py.in ${launcher} @ONLY FILE_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS ${launcher} DESTINATION ${destination})
endfunction()

if(SKBUILD)
  set(interpreter "/usr/bin/env python3")
else()
  set(interpreter ${Python3_EXECUTABLE})
  install_launcher(retina "" bin)
  # The generator has claimed this Python package's name, so our modules go in beside its own.
  ament_get_python_install_dir(python_directory)
  install(DIRECTORY retina_ros/ DESTINATION ${python_directory}/${PROJECT_NAME}
    PATTERN __pycache__ EXCLUDE PATTERN *.pyc EXCLUDE PATTERN *.nb[ic] EXCLUDE)
endif()
install_launcher(retina "" lib/${PROJECT_NAME})
foreach(node camera retina tracker saliency gaze pan_tilt classifier recorder player viewer)
  install_launcher(${node}_node "run ${node}" lib/${PROJECT_NAME})
endforeach()

if(BUILD_TESTING AND NOT SKBUILD)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(tests test TIMEOUT 900 WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
