"""What `retina bench` measures: the library beside its peers, with no ROS."""
