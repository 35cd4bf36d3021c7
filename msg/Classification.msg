# What the classifier makes of the latest fixations, taken together.
std_msgs/Header header   # the newest frame's
string label             # the likeliest
float64 confidence       # its probability
string[] labels          # all that the model knows
float64[] probabilities  # of each
