"""What the paper publishes: its figures, and the sizes of its experiments."""
