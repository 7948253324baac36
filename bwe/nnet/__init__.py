"""A time-delay neural network (TDNN). `tdnn` runs it in NumPy; `trainable_tdnn` and `training` need PyTorch."""
