# The most salient points of one frame, strongest first. There may be none.
std_msgs/Header header  # the frame's
Pinhole camera
int32 fixation_x        # px
int32 fixation_y        # px
float64 view_radius     # px from the fixation that the retina covered
float64[] x             # px
float64[] y             # px
float64[] strength      # 0 to 1
