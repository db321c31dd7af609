"""What the pixels say: AFSVM (Chen et al., 3.1 and 3.2), a ridge, and their calibration."""
