"""Each trial by itself: its data, its fit, its analysis of variance and its estimates."""
