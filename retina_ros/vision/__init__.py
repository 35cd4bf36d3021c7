"""What is read from an imagevector."""
