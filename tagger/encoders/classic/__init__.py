"""The papers' own features. Each function takes RGB bytes (height, width, 3) of any size."""
