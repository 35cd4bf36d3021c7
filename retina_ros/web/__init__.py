"""The live page, and its server. This needs no ROS."""
