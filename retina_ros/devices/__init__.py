"""Frame sources and pan-tilt heads, each behind one small interface."""
