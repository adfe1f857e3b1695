"""What teams upload, checked and rewritten before the engine sees it."""
