# What the simulator drew in one frame. For scoring only.
std_msgs/Header header  # the frame's
float64 seconds         # s since the ball set off
float64 pan             # rad; the camera's true pose
float64 tilt            # rad
float64 pan_velocity    # rad/s
float64 tilt_velocity   # rad/s
float64 error           # rad between the optical axis and the ball
