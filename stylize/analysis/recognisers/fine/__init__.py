"""The recogniser `fine`: DINOv2 under a trained head, and SAM 2.1. It imports torch."""
