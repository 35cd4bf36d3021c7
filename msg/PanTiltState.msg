# How the head is, apart from its angles.
std_msgs/Header header
string problem       # why it will not move; empty when it will
bool measured        # whether its angles are tied to reports of position, or only reckoned
float64 zoom         # magnification over the widest view
float64 delay        # s from a command to the head's response
float64 uncertainty  # s by which the timing may be out. Gaze is gentler the larger this is
