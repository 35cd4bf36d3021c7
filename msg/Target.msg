# What the tracker saw. There is one for every frame.
std_msgs/Header header  # the frame's
bool found
float64 confidence      # 0 to 1
float64 x               # px; the fixation, if nothing is found
float64 y               # px
float64 width           # px; 0 if the size is not known
float64 height          # px
uint32 choice           # counts the user's choices of a target
float64 pan_offset      # rad from the optical axis to (x, y); positive is left
float64 tilt_offset     # rad; positive is down
Pinhole camera
float64 view_radius     # px from the fixation that the retina covered
