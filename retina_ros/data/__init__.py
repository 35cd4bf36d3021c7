"""Recordings and labels that users bring."""
