"""The Textual app. It holds no scoring logic and no SQL."""
