"""A simulated room, ball and head, and the scoring of runs against them."""
