"""Self-calibration: measures a pan-tilt camera by moving it and watching its picture."""
