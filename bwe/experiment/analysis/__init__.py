"""Where the errors are: by phone class, by confusion and by utterance."""
