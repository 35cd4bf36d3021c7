# How the head is, apart from its angles.
std_msgs/Header header
string problem           # why it will not move; empty when it will
bool measured            # whether its angles are tied to reports of position, or only reckoned
float64 zoom             # magnification over the widest view
float64 delay            # s from its taking a command to its response
float64 uncertainty      # s by which the timing may be out. Gaze is gentler the larger this is
float64 max_speed 20.0   # rad/s
float64 pan_min -1000.0  # rad; the limits of its travel
float64 pan_max 1000.0
float64 tilt_min -1.57
float64 tilt_max 1.57
float64 home_pan         # rad
float64 home_tilt
float64 interval         # s between the commands that it takes; 0 if it takes each
float64 beat             # s, by the stamps' clock, at which it took one
float64 speed_step       # rad/s; its speeds are multiples of this, unless it is 0
