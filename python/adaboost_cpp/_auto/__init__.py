"""The policy of AutoBoost: which boosters to train, on which rows, and how to blend them."""
