"""Where to look: the behaviour, the target's motion and the control law."""
