"""ESPnet tasks, and registration with stock ESPnet."""
