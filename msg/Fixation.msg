# Where the retina should look. It is carried forward to each frame's stamp, for up to 0.25 s.
std_msgs/Header header  # when (x, y) holds; with a zero stamp the velocity is ignored
float64 x               # px
float64 y               # px
float64 x_velocity      # px/s
float64 y_velocity      # px/s
