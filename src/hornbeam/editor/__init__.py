"""The page of `hornbeam edit`, and the server on this machine that it talks to."""
