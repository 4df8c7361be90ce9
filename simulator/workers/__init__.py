"""Where games are played: in this process, on a local Ray, or on the user's cluster."""
