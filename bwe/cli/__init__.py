"""The `bwe` command: it parses arguments, calls a function of the library, and prints."""
