# What gaze is doing.
string PURSUE=pursue
string HOLD=hold

std_msgs/Header header
string state
float64 pan   # rad; the head's angles that would centre the target, as last seen
float64 tilt  # rad
