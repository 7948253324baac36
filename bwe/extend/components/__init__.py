"""Signal processing and model parts that several extenders share."""
