<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS over a network that loses packets. Use it on every host; see docs/two-hosts.md.

     By default an imagevector goes in 64 kB datagrams. IP splits each into 45 packets, and drops it
     whole if one is lost. Here a datagram is one packet, and a lost one is soon sent again. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>one_packet</transport_id>
      <type>UDPv4</type>
      <maxMessageSize>1400</maxMessageSize>
      <sendBufferSize>4194304</sendBufferSize>
      <receiveBufferSize>4194304</receiveBufferSize>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="retina_ros" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>one_packet</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
  <data_writer profile_name="retina_ros_writer" is_default_profile="true">
    <times>
      <heartbeatPeriod><sec>0</sec><nanosec>4000000</nanosec></heartbeatPeriod>
      <nackResponseDelay><sec>0</sec><nanosec>1000000</nanosec></nackResponseDelay>
    </times>
  </data_writer>
  <data_reader profile_name="retina_ros_reader" is_default_profile="true">
    <times>
      <heartbeatResponseDelay><sec>0</sec><nanosec>1000000</nanosec></heartbeatResponseDelay>
    </times>
  </data_reader>
</profiles>
