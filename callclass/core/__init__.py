"""Arrays, hashing, files, parallel work, errors and feedback: what every layer uses."""
