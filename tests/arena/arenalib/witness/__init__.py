"""Shows whether a run of restest harms the data that was there before it. See README.md."""
