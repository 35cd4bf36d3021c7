<?xml version="1.0"?>
<package format="3">
  <name>baxter_core_msgs</name>
  <version>0.0.0</version>
  <description>Stand-ins for two of Baxter's messages, which the tests build for themselves.</description>
  <maintainer email="maintainers@retina-ros.example">The retina_ros maintainers</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
