"""What `retina show` draws."""
