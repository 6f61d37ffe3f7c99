"""The model's arrays, and the one interface to the backends that train and score them."""
