"""What a fit leaves behind, and how it predicts."""
