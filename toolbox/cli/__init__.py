"""The command line. Tables go to standard output, and all else to standard error."""
