# A retina at scale 1: all that is needed to render its imagevectors.
std_msgs/Header header
string retina_id             # a hash of the fields below
float32[] centres            # px from the fixation: x, y, x, y, ...
float32[] spacings           # px from each node to its neighbours
float64[] sigma_per_spacing  # of a node's Gaussian field: one for all, or one for each
float64[] width_per_spacing  # of the window that cuts the field off, likewise
