<?xml version="1.0"?>
<!-- A pan-tilt head, with the joints of pan_tilt/joint_states and the camera node's frame. -->
<robot name="head">
  <material name="dark"><color rgba="0.25 0.27 0.3 1"/></material>
  <material name="light"><color rgba="0.85 0.86 0.88 1"/></material>
  <material name="glass"><color rgba="0.15 0.45 0.85 1"/></material>

  <link name="head_base">
    <visual>
      <origin xyz="0 0 0.02"/>
      <geometry><cylinder radius="0.06" length="0.04"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <!-- Positive pan looks left. -->
  <joint name="pan" type="continuous">
    <parent link="head_base"/>
    <child link="head_neck"/>
    <origin xyz="0 0 0.04"/>
    <axis xyz="0 0 1"/>
  </joint>
  <link name="head_neck">
    <visual>
      <origin xyz="0 0 0.04"/>
      <geometry><box size="0.03 0.04 0.08"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <!-- Positive tilt looks down. -->
  <joint name="tilt" type="continuous">
    <parent link="head_neck"/>
    <child link="camera_link"/>
    <origin xyz="0 0 0.08"/>
    <axis xyz="0 1 0"/>
  </joint>
  <link name="camera_link">
    <visual>
      <geometry><box size="0.09 0.06 0.05"/></geometry>
      <material name="light"/>
    </visual>
    <visual>
      <origin xyz="0.055 0 0" rpy="0 1.5707963268 0"/>
      <geometry><cylinder radius="0.018" length="0.02"/></geometry>
      <material name="glass"/>
    </visual>
  </link>

  <joint name="camera_optical" type="fixed">
    <parent link="camera_link"/>
    <child link="camera_optical_frame"/>
    <origin rpy="-1.5707963268 0 -1.5707963268"/>
  </joint>
  <link name="camera_optical_frame"/>
</robot>
