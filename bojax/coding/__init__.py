"""The channel codes for ownership, contours, categories and disparity."""
