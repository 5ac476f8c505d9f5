"""Groups of sites: finding them, testing them and describing them."""
