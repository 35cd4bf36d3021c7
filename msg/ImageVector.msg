# A frame as the retina saw it.
std_msgs/Header header  # the frame's
string retina_id        # names the RetinaGeometry
float64 scale           # frame pixels to one pixel of the geometry
int32 fixation_x        # px
int32 fixation_y        # px
Pinhole camera
string encoding         # bgr8 or mono8; for signed responses 32FC3 and the like, little-endian
uint8[] data            # node by node, with the channels of each together
