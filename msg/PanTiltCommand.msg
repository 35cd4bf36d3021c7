# Rates for the head. It stops unless they are repeated.
std_msgs/Header header  # that of the frame which led to the command; a zero stamp means now
float64 pan_velocity    # rad/s; positive looks left
float64 tilt_velocity   # rad/s; positive looks down
