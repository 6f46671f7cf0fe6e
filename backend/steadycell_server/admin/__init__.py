"""Running the server: health, users, clean-up and backups."""
