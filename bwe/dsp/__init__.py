"""Signal processing that several packages share: framing, spectra, the mel scale, filters and linear prediction."""
