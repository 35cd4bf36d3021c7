"""Scores the whole system: in simulated scenarios, on real videos and against human fixations."""
