"""Users' files and options: reading what they hand us, and writing where they say."""
