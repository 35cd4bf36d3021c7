# What gaze is doing.
string EXPLORE=explore  # looking at salient things, with no target in mind
string PURSUE=pursue    # following a target that it sees
string COAST=coast      # carrying on along the course of one that it has just lost
string SEARCH=search    # looking round for it
string HOME=home        # giving up, and turning to the home position
string HOLD=hold        # keeping the head still

std_msgs/Header header
string state
float64 pan   # rad; the head's angles that would centre what the eye is on
float64 tilt  # rad
